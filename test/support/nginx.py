"""nginx, with a master and its workers."""

import contextlib
import os

from programs import LOOPBACK, free_port, is_listening

CONFIGURATION = """
{user}
daemon off;
worker_processes {workers};
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen {address} ssl {listening};
        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate "{identity.certificate}";
        ssl_certificate_key "{identity.key}";
        ssl_client_certificate "{identity.authority}";
        ssl_verify_client {verify};
        return 200;
    }}
}}
"""


@contextlib.contextmanager
def running(host, command, identity, workers, listening="", verify="on"):
    """Gives the master and its port. `listening` joins the listen line."""
    port, path = free_port(), host.folder / "nginx.conf"
    user = "user root;" if os.geteuid() == 0 else ""  # Nobody else may enter the test's folder.
    fields = {"user": user, "workers": workers, "identity": identity, "listening": listening, "verify": verify}
    path.write_text(CONFIGURATION.format(address=f"{LOOPBACK}:{port}", **fields))
    with host.start(command, "-e", "stderr", "-p", host.folder, "-c", path) as master:
        master.wait_until(lambda: is_listening(port))
        yield master, port
