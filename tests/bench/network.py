"""The proxy, beside tinyproxy and beside no proxy at all. The server is nginx on loopback."""

import json
import os
import re
import socket
import subprocess
import time
from functools import partial
from pathlib import Path

from box import wait_until
from processes import worker_of
from rig import CLIENT, HOST, family, interleaved
from table import Row, at_least, at_most

HTTP_PORT, TLS_PORT, HTTP2_PORT, TINYPROXY_PORT = 8080, 8443, 8444, 8888
LARGE = 256 << 20
ALLOWED = {"allowedDomains": [HOST]}
THROUGH_TINYPROXY = ["env", f"http_proxy=http://127.0.0.1:{TINYPROXY_PORT}"]

NGINX = f"""
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 8192; }}
http {{
    access_log off;
    sendfile on;
    keepalive_requests 100000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen {HTTP_PORT} backlog=4096;
        listen {TLS_PORT} ssl;
        listen {HTTP2_PORT} ssl http2;
        ssl_protocols TLSv1.3;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        root .;
    }}
}}
"""

# wrk knows no proxies: it is pointed at one, and this puts the whole URL in the request line.
VIA_PROXY = f"""
wrk.path = "http://{HOST}:{HTTP_PORT}/small"
wrk.headers["Host"] = "{HOST}:{HTTP_PORT}"
"""


def await_port(port):
    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(listening, f"a server on port {port}")


def start_nginx(rig):
    site = rig.mkdir("/tmp/site")
    rig.write(site / "small", "hello\n")
    os.truncate(rig.write(site / "large", ""), LARGE)
    rig.prepare(f"""openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
        -subj /CN={HOST} -addext subjectAltName=DNS:{HOST} -keyout key.pem -out certificate.pem""",
                cwd=site)
    rig.spawn("nginx", "-p", site, "-e", "errors", "-c", rig.write(site / "nginx.conf", NGINX))
    await_port(HTTP_PORT)


def start_tinyproxy(rig):
    settings = rig.write("/tmp/site/tinyproxy.conf", f"Port {TINYPROXY_PORT}\nListen 127.0.0.1\n"
                         "MaxClients 4096\nTimeout 600\nLogLevel Critical\n")
    rig.spawn("tinyproxy", "-d", "-c", settings, stdout=subprocess.DEVNULL)
    await_port(TINYPROXY_PORT)


def download(rig, prefix, *arguments):
    """In MiB a second, by curl's own clock."""
    size, seconds = rig.output(*prefix, "curl", "-fsS", "--http1.1", "-o", os.devnull, "-w",
                               "%{size_download} %{time_total}", *arguments).split()
    assert int(size) == LARGE
    return LARGE / 2**20 / float(seconds)


def request_rate(rig, prefix, arguments):
    report = rig.output(*prefix, "sh", "-c", f"wrk -t1 -d1s {arguments}")
    rate = float(re.search(r"Requests/sec:\s*(\S+)", report)[1])
    assert rate > 0 and "Non-2xx" not in report, report
    return rate


def tunnel(rig):
    start_nginx(rig)
    start_tinyproxy(rig)
    url = f"http://{HOST}:{HTTP_PORT}/large"
    sandboxes = rig.sandboxes(network=ALLOWED)
    contenders = {name: partial(download, rig, prefix, "--proxytunnel", url)
                  for name, prefix in {**sandboxes, "tinyproxy": THROUGH_TINYPROXY}.items()}
    figures = interleaved({
        **contenders,
        "unaware": partial(download, rig, sandboxes["cordon"], "--noproxy", "*", url)}, 5)
    yield Row("Tunnel throughput, by proxy variable", "MiB/s", figures, "tinyproxy", at_least(5))
    yield Row("Tunnel throughput, by direct connect", "MiB/s",
              {"cordon": figures["unaware"], "tinyproxy": figures["tinyproxy"]}, "tinyproxy",
              at_least(5))


def requests(rig):
    def rates(arguments):
        return interleaved({name: partial(request_rate, rig, prefix,
                                          f'-s {script} {arguments} "$http_proxy"')
                            for name, prefix in prefixes.items()}, 9)

    start_nginx(rig)
    start_tinyproxy(rig)
    script = rig.write("via-proxy.lua", VIA_PROXY)
    prefixes = {"cordon": rig.sandboxes(network=ALLOWED)["cordon"], "tinyproxy": THROUGH_TINYPROXY}
    yield Row("Keep-alive request rate", "/s", rates("-c8"), "tinyproxy", at_least(1))
    times = {name: 1000 / rate for name, rate in rates("-c1 -H 'Connection: close'").items()}
    yield Row("New connection and one request", "ms", times, "tinyproxy", at_most(1))


def rules(rig):
    def rate(count):
        shapes = [f"{HOST}/blocked/%d", f"{HOST}/**/pack-%d", f"{HOST}/v*/x%d/*.json", "h%d.test/a"]
        lists = {"denyRead": [shapes[n % 4] % n for n in range(count)]}
        file = rig.write(f"~/rules-{count}.json", json.dumps({
            "sandbox": {"network": {**ALLOWED, "tlsTerminate": {}}},
            "cordon": {"requests": lists}}))
        return partial(request_rate, rig, ["cordon", "run", "--settings", file, "--"],
                       f"-c8 -s {script} https://{HOST}:{TLS_PORT}/")

    start_nginx(rig)
    rig.env.update(SSL_CERT_FILE="/tmp/site/certificate.pem")
    rig.prepare("for n in $(seq 64); do ln small small-$n; done", cwd="/tmp/site")
    script = rig.write("paths.lua", 'function request() return wrk.format(nil, "/small-" .. '
                                    "math.random(64)) end")
    figures = interleaved({"cordon": rate(1000), "one rule": rate(1), "no rule": rate(0)}, 9)
    yield Row("Request rate with 1,000 rules", "/s", figures, "one rule", at_least(0.95))
    yield Row("The same, beside requests that are not judged", "/s", figures, "no rule",
              at_least(0.5))


def worker(rig):
    def two_connections():
        times = rig.output(*prefix, "curl", "-fsS", "-H", "Connection: close", "-w",
                           "%{time_total} ", *["-o", os.devnull, url] * 2).split()
        return 1000 * (float(times[0]) - float(times[1]))

    start_nginx(rig)
    url = f"http://{HOST}:{HTTP_PORT}/small"
    prefix = rig.sandboxes(network=ALLOWED)["cordon"]
    run = rig.spawn(*prefix, "sh", "-c", "echo ready; cat", stdin=subprocess.PIPE)
    assert run.stdout.readline() == "ready\n"
    yield Row("Workers for a command without network", "running",
              {"cordon": int(worker_of(run.pid) is not None)}, None, at_most(0))
    run.communicate()
    yield Row("The first connection, over the second", "ms",
              interleaved({"cordon": two_connections}, 50), None, at_most(10))


def tunnels(rig):
    def memory_when_open(prefix):
        client = rig.spawn(*prefix, "python3", CLIENT, "hold", f"{HOST}:{HTTP_PORT}", 2000,
                           stdin=subprocess.PIPE)
        assert client.stdout.readline() == "open\n", client.stderr.read()
        used = rig.memory(pid for pid in family(client.pid)
                          if Path(f"/proc/{pid}/comm").read_text() != "python3\n")
        client.communicate()
        return used

    start_nginx(rig)
    figures = {name: memory_when_open(prefix)
               for name, prefix in rig.sandboxes(network=ALLOWED).items()}
    yield Row("Memory with 2,000 open tunnels", "MiB", figures, None, at_most(8))


def queued(pid):
    """The bytes in the TCP queues of that process's network, but for the server's own."""
    rows = [line.split() for name in ("tcp", "tcp6")
            for line in Path(f"/proc/{pid}/net/{name}").read_text().splitlines()[1:]]
    return sum(int(size, 16) for row in rows for size in row[4].split(":")
               if int(row[1].split(":")[1], 16) != HTTP_PORT)


def stalled(rig):
    start_nginx(rig)
    run = rig.spawn(*rig.sandboxes(network=ALLOWED)["cordon"], "python3", CLIENT, "stall",
                    f"{HOST}:{HTTP_PORT}", 100, stdin=subprocess.PIPE)
    assert run.stdout.readline() == "open\n", run.stderr.read()
    time.sleep(2)
    [client] = [pid for pid in family(run.pid)
                if Path(f"/proc/{pid}/comm").read_text() == "python3\n"]
    yield Row("Kernel buffers for 100 stalled readers", "MiB",
              {"cordon": (queued(client) + queued("self")) / 2**20}, None, at_most(100))
    run.communicate()


def terminating(rig, url):
    """By contender, the words that run a program with TLS terminated and a token masked."""
    start_nginx(rig)
    certificate = "/tmp/site/certificate.pem"
    rig.env.update(SSL_CERT_FILE=certificate, CURL_CA_BUNDLE=certificate,
                   NODE_EXTRA_CA_CERTS=certificate, TOKEN="made-up-for-the-benchmark")
    prefixes = rig.sandboxes(network={**ALLOWED, "tlsTerminate": {}},
                             credentials={"envVars": [{"name": "TOKEN", "mode": "mask"}]})
    prefixes["direct"] = []
    chain = rig.output(*prefixes["cordon"], "curl", "-fsS", "-w", "%{certs}", f"{url}/small")
    assert Path(certificate).read_text().strip() not in chain, "TLS was not terminated"
    return prefixes


def tls(rig):
    url = f"https://{HOST}:{TLS_PORT}"
    prefixes = terminating(rig, url)
    figures = interleaved({name: partial(download, rig, prefix, f"{url}/large")
                           for name, prefix in prefixes.items()}, 3)
    yield Row("Terminated TLS throughput", "MiB/s", figures, "direct", at_least(0.4))

    prefixes.pop("srt", None)  # wrk connects directly, which srt cannot carry
    arguments = f'-c8 -H "Authorization: Bearer $TOKEN" {url}/small'
    figures = interleaved({name: partial(request_rate, rig, prefix, arguments)
                           for name, prefix in prefixes.items()}, 3)
    yield Row("Terminated TLS keep-alive request rate", "/s", figures, "direct", at_least(0.3))


def http2(rig):
    def rate(prefix):
        report = rig.output(*prefix, "sh", "-c", "h2load -c8 -m10 -n50000 "
                            f'-H "Authorization: Bearer $TOKEN" {url}/small')
        assert "protocol: h2" in report and "50000 2xx" in report, report
        return float(re.search(r"(\S+) req/s", report)[1])

    url = f"https://{HOST}:{HTTP2_PORT}"
    prefixes = terminating(rig, url)
    prefixes.pop("srt", None)  # it speaks no HTTP/2
    figures = interleaved({name: partial(rate, prefix) for name, prefix in prefixes.items()}, 5)
    yield Row("Terminated HTTP/2 request rate", "/s", figures, "direct", at_least(0.4))
    figures = interleaved({name: partial(download, rig, prefix, "--http2", f"{url}/large")
                           for name, prefix in prefixes.items()}, 3)
    yield Row("Terminated HTTP/2 throughput", "MiB/s", figures, "direct", at_least(0.4))
