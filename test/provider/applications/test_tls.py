"""TLS 1.2 and 1.3 with client certificates, with Convoy on one side and the default provider alone on the other."""

import re
from dataclasses import replace

import pytest
from tls import port_of, s_client, s_server

each_version = pytest.mark.parametrize("version", ["-tls1_2", "-tls1_3"])
each_role = pytest.mark.parametrize("role", ["server", "client"])


@pytest.fixture
def connect(convoy, plain):
    """Connects with Convoy in one role. Returns the outcome of that side, and the server's page."""

    def connect(role, identity, options):
        server_host, client_host = (convoy if role == side else plain for side in ("server", "client"))
        with s_server(server_host, identity, options) as server:
            client = s_client(client_host, identity, port_of(server), options)
            assert "HTTP/1.0 200 ok" in client.output and f"{identity.kind}-leaf" in client.output
            return {"server": server.finish(), "client": client}.get(role), client.output

    return connect


def assert_handshake_offloaded(outcome, identity):
    """Each side signs once, and verifies the other's signature and certificate. It may also check its own."""
    assert outcome.offloaded in [identity.calls(signs=1, verifies=count) for count in (2, 3)]


@each_version
@each_role
def test_handshake_is_offloaded(connect, identity, role, version):
    assert_handshake_offloaded(connect(role, identity, version)[0], identity)


@each_role
def test_handshake_in_an_async_job_is_offloaded(connect, identity, role):
    assert_handshake_offloaded(connect(role, identity, "-async")[0], identity)


@each_role
@pytest.mark.parametrize("kind", ["p384", "pss", "ed25519"])
def test_other_kinds_of_certificate_work(connect, certificates, role, kind):
    identity = certificates.identity(kind)
    assert_handshake_offloaded(connect(role, identity, "")[0], identity)


@each_role
@pytest.mark.parametrize(
    "options",
    [
        "-tls1_3 -groups P-256",
        "-tls1_3 -groups P-521",
        "-tls1_3 -groups ffdhe2048",
        "-tls1_2 -groups brainpoolP256r1:P-256",
        "-tls1_2 -groups P-384:P-256",
    ],
)
def test_key_exchange_works_in_other_groups(connect, certificates, role, options):
    identity = certificates.identity("ec")
    assert_handshake_offloaded(connect(role, identity, options)[0], identity)


def test_rsa_key_exchange_is_decrypted_by_the_default_provider(connect, certificates):
    server, page = connect("server", certificates.identity("rsa"), "-tls1_2 -cipher AES128-GCM-SHA256")
    assert "Cipher is AES128-GCM-SHA256" in page
    assert server.offloaded.keys() == {"rsa_public"}


@each_version
@each_role
def test_the_same_groups_and_algorithms_are_on_offer(connect, certificates, role, version):
    """The server's page lists what the client offered, and which of that it would accept."""
    lists = re.compile(r"^(?:Shared |Supported )?(?:Requested )?(?:Signature Algorithms|groups): .+", re.MULTILINE)
    identity = certificates.identity("ec")
    with_convoy, without = (lists.findall(connect(side, identity, version)[1]) for side in (role, "neither"))
    assert with_convoy == without
    assert {line.split(":")[0] for line in without} >= {"Supported groups", "Shared groups", "Signature Algorithms"}


def test_forged_client_certificate_is_refused(convoy, plain, identity, tmp_path):
    forged = tmp_path / "forged"
    plain.openssl("x509 -badsig -in", identity.certificate, "-out", forged)
    with s_server(convoy, identity, "-tls1_2") as server:
        s_client(plain, replace(identity, certificate=forged), port_of(server), status=1)
        outcome = server.finish()
    assert "certificate signature failure" in outcome.output
    assert outcome.offloaded.keys() >= identity.calls(verifies=1).keys()
