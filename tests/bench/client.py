"""Opens tunnels through the proxy that the environment names. Runs inside the sandbox.

client.py hold TARGET COUNT        prints a line once they are open, and holds them until input ends
client.py stall TARGET COUNT       the same, but each asks for a large file and reads none of it
client.py churn TARGET COUNT RATE  opens and closes them, at most RATE a second
"""

import base64
import os
import socket
import sys
import time
from urllib.parse import urlsplit

PROXY = urlsplit(os.environ["http_proxy"])
LOGIN = base64.b64encode(f"{PROXY.username}:{PROXY.password}".encode()).decode()


def open_tunnel(target):
    login = f"Proxy-Authorization: Basic {LOGIN}\r\n" if PROXY.username else ""
    tunnel = socket.socket()
    tunnel.connect((PROXY.hostname, PROXY.port))
    tunnel.sendall(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n".encode())
    reply = b""
    while not reply.endswith(b"\r\n\r\n") and (more := tunnel.recv(4096)):
        reply += more
    assert b" 200 " in reply, reply
    return tunnel


def hold(target, count):
    tunnels = [open_tunnel(target) for _ in range(count)]
    for tunnel in tunnels:
        tunnel.sendall(f"HEAD /small HTTP/1.1\r\nHost: {target}\r\n\r\n".encode())
        assert b" 200 " in tunnel.recv(4096)
    print("open", flush=True)
    sys.stdin.read()


def stall(target, count):
    tunnels = [open_tunnel(target) for _ in range(count)]
    for tunnel in tunnels:
        tunnel.sendall(f"GET /large HTTP/1.1\r\nHost: {target}\r\n\r\n".encode())
    print("open", flush=True)
    sys.stdin.read()


def churn(target, count, rate):
    began = time.monotonic()
    for done in range(count):
        time.sleep(max(0, began + done / rate - time.monotonic()))
        open_tunnel(target).close()


if __name__ == "__main__":
    verbs = {"hold": hold, "stall": stall, "churn": churn}
    verbs[sys.argv[1]](sys.argv[2], *map(int, sys.argv[3:]))
