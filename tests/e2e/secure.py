"""Made-up certificates and secrets, and TLS servers that Cordon trusts."""

import functools
import json
import ssl
import subprocess
import tempfile
import time
from pathlib import Path

ROOTS = "/tmp/roots.pem"
NAMES = "DNS:api.test,DNS:other.test,DNS:*.svc.test,IP:203.0.113.7"
TOKEN = "madeup-k9Zq-short-token"
LONG_TOKEN = "madeup-" + "Xy7" * 20
# {"alg":"RS256","kid":"k1"}.{"sub":"ann","n":7}
JWT = "eyJhbGciOiJSUzI1NiIsImtpZCI6ImsxIn0.eyJzdWIiOiJhbm4iLCJuIjo3fQ.c2lnbmVk"
SENTINEL = r"fake_value_[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"


@functools.cache
def certificate(name, issuer=None, names=None, days=2, kind="ec"):
    """The certificate and its key, as PEM. Without names, it is a CA's; issuer is such a pair."""
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        def openssl(*words):
            subprocess.run(["openssl", *words], cwd=directory, check=True, capture_output=True)

        place = Path(directory)
        curve = ["-pkeyopt", "ec_paramgen_curve:P-256"] if kind == "ec" else []
        openssl("req", "-new", "-newkey", kind, *curve, "-nodes", "-subj", f"/CN={name}",
                "-keyout", "key", "-out", "request")
        (place / "extensions").write_text(
            "subjectKeyIdentifier=hash\n" + "authorityKeyIdentifier=keyid\n" * bool(issuer) + (
                f"subjectAltName={names}\n" if names else
                "basicConstraints=critical,CA:TRUE\nkeyUsage=critical,keyCertSign\n"))
        (place / "issuer").write_text("".join(issuer or ()))
        # Only `openssl ca` takes dates in the past in every version.
        (place / "index").touch()
        (place / "config").write_text(
            "[ca]\ndefault_ca=ca\ndatabase=index\nnew_certs_dir=.\nrand_serial=yes\n"
            "default_md=default\npolicy=policy\n[policy]\ncommonName=supplied\n")
        start, end = (time.strftime("%y%m%d%H%M%SZ", time.gmtime(time.time() + offset * 86400))
                      for offset in (-2, days))
        signer = "-cert issuer -keyfile issuer" if issuer else "-selfsign -keyfile key"
        openssl(*f"ca -batch -notext -config config -in request -extfile extensions {signer} "
                f"-startdate {start} -enddate {end} -out certificate".split())
        return (place / "certificate").read_text(), (place / "key").read_text()


def root():
    return certificate("Test root")


def serve(box, *names, identity=None, protocols=("http/1.1",), **options):
    """Starts an HTTPS server for api.test and the names. identity is its chain and key, as PEM."""
    box.env["SSL_CERT_FILE"] = box.write(ROOTS, root()[0])
    identity = identity or certificate("server", root(), NAMES)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(box.write("/tmp/server.pem", "".join(identity)))
    context.set_alpn_protocols(protocols)
    server = box.web("api.test", *names, tls=context, **options)
    server.url = f"https://api.test:{server.port}"
    return server


def mask(target, **fields):
    """An entry for a variable, or if target has a slash, for a file."""
    return {"path" if "/" in target else "name": target, "mode": "mask", **fields}


def deny(target, **fields):
    return {**mask(target, **fields), "mode": "deny"}


def sandbox(*entries, hosts=("api.test",), tls={}, filesystem=None, **credentials):
    """The content of "sandbox". With tls=None, nothing is terminated."""
    value = {
        "network": {"allowedDomains": list(hosts)},
        "credentials": {"files": [entry for entry in entries if "path" in entry],
                        "envVars": [entry for entry in entries if "name" in entry],
                        **credentials},
    }
    if tls is not None:
        value["network"]["tlsTerminate"] = tls
    if filesystem is not None:
        value["filesystem"] = filesystem
    return value


def configure(box, *entries, scope="user", **options):
    box.settings(scope, {"sandbox": sandbox(*entries, **options)})


def succeeded(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def environment(result):
    """What `env -0` printed."""
    return dict(pair.split("=", 1) for pair in succeeded(result).split("\0") if pair)


def python(box, program, *arguments, **options):
    """Runs a program in the sandbox, and returns the JSON that it printed."""
    return json.loads(succeeded(box.run("/usr/bin/python3", "-c", program, *arguments, **options)))
