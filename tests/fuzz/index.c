/* index.c: an index's digest does not depend on the times that its first entry remembers. */

#include "engine/git/digest.h"
#include "tests/fuzz/fuzz.h"

enum { TIMES_START = 12, TIMES_END = 28 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	/* No room to spare, so that the sanitizer sees a read past the end. */
	auto_free char *bytes = memcpy(xcalloc(size, 1), data, size);
	struct buffer index = {bytes, size};
	uint64_t digest = git_index_hash(&index);

	if (size >= TIMES_END && memcmp(bytes + TIMES_START, "link", 4) != 0) {
		memset(bytes + TIMES_START, 0xff, TIMES_END - TIMES_START);
		require(git_index_hash(&index) == digest);
	}
	return 0;
}
