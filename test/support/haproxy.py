"""HAProxy with `ssl-mode-async`, set up as docs/applications.md says."""

import contextlib
import os

from programs import LOOPBACK, free_port, is_listening

CONFIGURATION = """
global
    ssl-mode-async
    maxconn 600
    {more}

frontend site
    mode http
    maxconn 400
    timeout client 300s
    bind {address} ssl crt "{identity.bundle}" ca-file "{identity.authority}" verify {verify} {binding}
    http-request return status 200
"""


def sandbox(empty_folder):
    """HAProxy forbids itself new threads, but that limit does not bind root. Only root may chroot."""
    return f'chroot "{empty_folder}"\nuid 65534\ngid 65534' if os.geteuid() == 0 else ""


@contextlib.contextmanager
def running(host, command, identity, more, verify="required", binding=""):
    """Gives the program and its port. `more` joins the global section, and `binding` the bind line."""
    port = free_port()
    path = host.folder / f"haproxy-{port}.cfg"
    fields = {"identity": identity, "more": more, "verify": verify, "binding": binding}
    path.write_text(CONFIGURATION.format(address=f"{LOOPBACK}:{port}", **fields))
    with host.start(command, "-db", "-f", path) as haproxy:
        haproxy.wait_until(lambda: is_listening(port))
        yield haproxy, port
