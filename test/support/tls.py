"""TLS peers for tests: OpenSSL's own server and client, and clients in this process."""

import re
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

from programs import LOOPBACK, PATIENCE, words_of

REQUEST = b"GET / HTTP/1.0\r\n\r\n"


def credentials(identity):
    return "-cert", identity.certificate, "-key", identity.key, "-CAfile", identity.authority, "-verify_return_error"


def s_server(host, identity, options="", connections=1):
    """Demands a client certificate, answers with a page about the connection, and exits after so many."""
    command = f"s_server -www -Verify 1 -accept {LOOPBACK}:0 -naccept {connections}"
    return host.start(host.openssl_command, *words_of([command, *credentials(identity), options]))


def port_of(server):
    pattern = re.compile(r"ACCEPT .*:(\d+)\n")
    server.wait_until(lambda: pattern.search(server.output))
    return int(pattern.search(server.output)[1])


def s_client(host, identity, port, options="", status=0):
    command = f"s_client -ign_eof -connect {LOOPBACK}:{port}"
    return host.openssl(command, *credentials(identity), options, given=REQUEST, status=status)


def client_context(identity):
    context = ssl.create_default_context(cafile=identity.authority)
    context.load_cert_chain(identity.bundle)
    return context


def fetch(context, port):
    """Makes a new connection, with a full handshake, and expects a page."""
    with (
        socket.create_connection((LOOPBACK, port), PATIENCE) as connection,
        context.wrap_socket(connection, server_hostname=LOOPBACK) as secured,
    ):
        secured.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        secured.sendall(REQUEST)
        with secured.makefile("rb") as stream:
            page = stream.read()
    assert page.split()[1:2] == [b"200"], page


def fetch_many(context, port, count, clients):
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(lambda _: fetch(context, port), range(count)))
