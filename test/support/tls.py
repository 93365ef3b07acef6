"""TLS peers for tests: OpenSSL's own server and client, and clients in this process."""

import contextlib
import re
import socket
import ssl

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
    context.set_ecdh_curve("prime256v1")  # The host's configuration may prefer a group that is many times as slow.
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


class SteppedClient:
    """A connection whose handshake advances only when it is told to."""

    def __init__(self, context, connection, name=LOOPBACK):
        self._connection, self._incoming, self._outgoing = connection, ssl.MemoryBIO(), ssl.MemoryBIO()
        self._secured = context.wrap_bio(self._incoming, self._outgoing, server_hostname=name)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(ssl.SSLWantReadError):
            self._secured.do_handshake()

    def send(self):
        if self._outgoing.pending:
            self._connection.sendall(self._outgoing.read())

    def prepare_request(self):
        self._complete(self._secured.do_handshake)
        self._secured.write(REQUEST)

    def expect_page(self):
        page = self._complete(self._secured.read)
        assert page.split()[1:2] == [b"200"], page

    def _complete(self, step):
        while True:
            with contextlib.suppress(ssl.SSLWantReadError):
                return step()
            self.send()
            received = self._connection.recv(65536)
            assert received, "the server closed the connection"
            self._incoming.write(received)


def fetch_in_burst(context, port, count, name=LOOPBACK):
    """Prepares every client's flight and then sends them together, so the server has a queue however slow we are.

    A {} in the server's name stands for the number of the connection.
    """
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(socket.create_connection((LOOPBACK, port), PATIENCE)) for _ in range(count)]
        clients = [SteppedClient(context, each, name.format(number)) for number, each in enumerate(connections)]
        for step in SteppedClient.send, SteppedClient.prepare_request, SteppedClient.send, SteppedClient.expect_page:
            for client in clients:
                step(client)
