"""What it costs to review and apply a stage."""

import os
from functools import partial

from commands import plant
from rig import interleaved
from table import Row, at_most

FILES = int(os.environ.get("CORDON_BENCH_FILES", 50_000))


def changes(rig):
    listing, applying = rig.timer("cordon", "changes"), rig.timer("cordon", "changes", "apply")

    def stage(line):
        rig.output("cordon", "run", "--stage", "--quiet", "-c", line, timeout=1200)
        os.sync()

    def copy(source):
        rig.output("rm", "-rf", "/tmp/copy", timeout=600)
        os.sync()
        return rig.timer("cp", "-a", source, "/tmp/copy")()

    def review():
        """Undo puts the changes back for the next round."""
        taken = listing() + applying()
        assert rig.json("changes") == {"changes": []}
        rig.output("cordon", "changes", "undo", timeout=600)
        os.sync()
        return taken

    plant("/tmp/source", 0, FILES, content=b"some text\n" * 10)
    peer = partial(copy, "/tmp/source")
    stage("cp -a /tmp/source new")
    figures = interleaved({"cordon": review, "cp -a": peer}, 3)
    yield Row(f"Listing and applying {FILES:,} new files", "ms", figures, "cp -a", at_most(1))
    small = figures["cordon"]

    applying()
    stage("find new -type f -exec truncate -s 50 {} +")
    figures = interleaved({"cordon": review, "cp -a": peer}, 3)
    yield Row(f"Listing and applying {FILES:,} edited files", "ms", figures, "cp -a", at_most(1))

    rig.output("cordon", "changes", "discard")
    plant("/tmp/empty", 0, FILES)
    stage("mkdir many; for n in {1..10}; do cp -a /tmp/empty many/$n; done")
    # Linear growth gives 10 and quadratic 100. The rest is room for noise.
    yield Row(f"Listing and applying {10 * FILES:,} new files", "ms",
              {"cordon": listing() + applying(), f"{FILES:,}": small}, f"{FILES:,}", at_most(13))
