"""HAProxy with `ssl-mode-async`, set up as docs/applications.md says."""

import json
import os
import signal
import time

import pytest
from programs import LOOPBACK, free_port, is_listening
from tls import client_context, fetch_many

CLIENTS = 32
THREADS_ALLOWED = "insecure-fork-wanted"

CONFIGURATION = """
global
    ssl-mode-async
    maxconn 300
    {more}

frontend site
    mode http
    maxconn 200
    timeout client 300s
    bind {address} ssl crt "{identity.bundle}" ca-file "{identity.authority}" verify required
    http-request return status 200
"""


@pytest.fixture
def serve(installed, identity, tmp_path):
    """Has HAProxy answer so many new connections. Returns its outcome, and the handshakes a second."""

    def serve(host, handshakes, more=THREADS_ALLOWED):
        port, path = free_port(), tmp_path / "haproxy.cfg"
        address = f"{LOOPBACK}:{port}"
        path.write_text(CONFIGURATION.format(address=address, identity=identity, more=more))
        with host.start(installed("haproxy"), "-db", "-f", path) as haproxy:
            haproxy.wait_until(lambda: is_listening(port))
            start = time.monotonic()
            fetch_many(client_context(identity), port, handshakes, CLIENTS)
            rate = handshakes / (time.monotonic() - start)
            outcome = haproxy.finish(signal.SIGUSR1)
        assert outcome.status == 0, outcome.output
        return outcome, rate

    return serve


@pytest.mark.parametrize("more", ["nbthread 1", "nbthread 2\nmaster-worker"], ids=["one thread", "forked worker"])
def test_handshakes_share_batches(serve, convoy, identity, more):
    handshakes = 2 * CLIENTS
    haproxy, _ = serve(convoy.but(CONVOY_MAX_WAIT_US=20_000), handshakes, f"{THREADS_ALLOWED}\n{more}")
    for operation, least in identity.calls(signs=handshakes, verifies=2 * handshakes).items():
        calls, batches = haproxy.offloaded[operation], haproxy.counters[f"{operation}.batches"]
        print(f"\n{operation} on {haproxy.route}: {calls} calls in {batches} batches")
        assert calls >= least
        assert calls >= 2 * batches


def test_every_client_is_served_where_haproxy_forbids_new_threads(serve, convoy, identity):
    """The limit that HAProxy sets does not bind root, so root hands over to nobody."""
    haproxy, _ = serve(convoy.but(CONVOY_STATS="stderr"), CLIENTS, more="uid 65534" if os.geteuid() == 0 else "")
    counters = json.loads(haproxy.output.splitlines()[-1])
    assert counters["cpu_because.no_resources"] >= sum(identity.calls(signs=CLIENTS, verifies=2 * CLIENTS).values())


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may chroot")
def test_every_client_is_served_where_a_chroot_hides_the_driver(serve, convoy, identity, tmp_path):
    haproxy, _ = serve(convoy.but(CONVOY_STATS="stderr"), CLIENTS, f'{THREADS_ALLOWED}\nchroot "{tmp_path}"')
    counters = json.loads(haproxy.output.splitlines()[-1])
    assert counters["cpu_because.no_device"] >= sum(identity.calls(signs=CLIENTS, verifies=2 * CLIENTS).values())


def test_an_opencl_driver_does_not_take_over_its_signals(serve, convoy, identity):
    """`serve` stops HAProxy with SIGUSR1, which LLVM's handler would swallow."""
    haproxy, _ = serve(convoy.but(CONVOY_BACKEND="opencl", CONVOY_OPERATIONS="ecdsa_verify,rsa_public"), 1)
    assert sum(haproxy.counters[f"{operation}.opencl"] for operation in identity.calls(verifies=1)) >= 2


def test_default_settings_serve_every_client(serve, convoy, plain, identity):
    handshakes = 256
    _, rate_without = serve(plain, handshakes)
    haproxy, rate = serve(convoy.unforced(), handshakes)
    print(f"\n{identity.kind}: {rate:.0f} handshakes/s with Convoy, {rate_without:.0f} without: {haproxy.counters}")
    for operation, least in identity.calls(signs=handshakes, verifies=2 * handshakes).items():
        assert sum(haproxy.counters[f"{operation}.{route}"] for route in ("cuda", "opencl", "vector", "cpu")) >= least
