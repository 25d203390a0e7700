"""Real servers, started in the box's own network."""

import shutil
import socket
import ssl

import pytest

from box import wait_until


def require(box, *programs):
    for program in programs:
        if not shutil.which(program, path=box.env["PATH"]):
            pytest.skip(f"{program} is not installed")


def serve(box, port, *argv):
    """Starts a server and waits until it listens."""
    require(box, argv[0])
    process = box.spawn(*argv)
    box.at_end(lambda: (process.terminate(), process.wait(20)))  # it ends its own children

    def listens():
        assert process.poll() is None, process.communicate()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(listens, argv[0])
    return process


def certificate(box, name):
    """Makes ~/NAME.pem and ~/NAME.key, and returns a server's context with them."""
    box.prepare(f"cd; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
                f"-subj /CN={name} -addext subjectAltName=DNS:{name} -out {name}.pem "
                f"-keyout {name}.key")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(box.path(f"~/{name}.pem"), box.path(f"~/{name}.key"))
    return context


def nginx(box, name):
    """Says hello on ports 8080 and, with the certificate ~/NAME.pem, 8443."""
    box.name(name)
    certificate(box, name)
    temporary = "".join(f"{kind}_temp_path {box.home};"
                        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = box.write("~/nginx.conf", f"""
        daemon off; master_process off; pid {box.home}/nginx.pid; events {{}}
        http {{ access_log off; {temporary}
            server {{ listen 8080; listen 8443 ssl; return 200 "hello\\n";
                ssl_certificate {name}.pem; ssl_certificate_key {name}.key; }} }}""")
    serve(box, 8080, "nginx", "-e", "stderr", "-c", config)


def sshd(box, name):
    """Lets the box's user in on port 2222, and sets up ~/.ssh for it."""
    require(box, "ssh", "/usr/sbin/sshd")
    box.name(name)
    box.prepare(f"""mkdir -m 700 ~/.ssh; cd ~/.ssh
        for key in host id_ed25519; do ssh-keygen -qt ed25519 -N '' -f $key; done
        cp id_ed25519.pub authorized_keys
        echo "[{name}]:2222 $(cat host.pub)" >known_hosts
        echo 'KexAlgorithms curve25519-sha256' >config""")
    serve(box, 2222, "/usr/sbin/sshd", "-De", "-f", "/dev/null", "-p", "2222", "-h",
          box.path("~/.ssh/host"), "-o", "PidFile=none", "-o", "StrictModes=no")


def tinyproxy(box, port, *lines):
    """Returns the path of its log."""
    log = box.path("~/tinyproxy.log")
    config = box.write("~/tinyproxy.conf", "\n".join(
        [f"Port {port}", "Listen 0.0.0.0", "Timeout 60", f'LogFile "{log}"', "LogLevel Connect",
         *lines, ""]))
    serve(box, port, "tinyproxy", "-d", "-c", config)
    return log
