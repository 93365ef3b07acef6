"""HAProxy, whose handshakes are ASYNC jobs, inside its sandbox and out of it."""

import os
import signal

import pytest
from haproxy import running, sandbox
from programs import HAS_AVX2, HAS_IFMA
from tls import client_context, fetch_in_burst

CLIENTS = 32
THREADS_ALLOWED = "insecure-fork-wanted"


@pytest.fixture
def serve(installed, identity):
    """Has HAProxy answer bursts of new connections, and returns its outcome. A chroot would hide a file of counters."""

    def serve(host, more=THREADS_ALLOWED, bursts=1, clients=CLIENTS):
        context = client_context(identity)
        with running(host.but(CONVOY_STATS="stderr"), installed("haproxy"), identity, more) as (haproxy, port):
            for _ in range(bursts):
                fetch_in_burst(context, port, clients)
            outcome = haproxy.finish(signal.SIGUSR1)
        assert outcome.status == 0, outcome.output
        return outcome

    return serve


@pytest.mark.parametrize("more", ["nbthread 1", "nbthread 2\nmaster-worker"], ids=["one thread", "forked worker"])
def test_handshakes_share_batches(serve, convoy, identity, more):
    handshakes = 2 * CLIENTS
    haproxy = serve(convoy.but(CONVOY_MAX_WAIT_US=20_000), f"{THREADS_ALLOWED}\n{more}", bursts=2)
    for operation, least in identity.calls(signs=handshakes, verifies=2 * handshakes).items():
        assert haproxy.offloaded[operation] >= least
    for operation in identity.device_calls(signs=1, verifies=1):
        assert haproxy.offloaded[operation] >= 2 * haproxy.counters[f"{operation}.batches"]


def test_every_client_is_served_where_haproxy_forbids_the_threads_that_a_device_needs(serve, convoy, identity):
    """The limit that HAProxy sets does not bind root, so root hands over to nobody."""
    counters = serve(convoy, more="uid 65534" if os.geteuid() == 0 else "").counters
    assert counters["cpu_because.no_resources"] >= sum(
        identity.device_calls(signs=CLIENTS, verifies=2 * CLIENTS).values()
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may chroot")
def test_every_client_is_served_where_a_chroot_hides_the_driver(serve, convoy, identity, tmp_path):
    counters = serve(convoy, f'{THREADS_ALLOWED}\nchroot "{tmp_path}"').counters
    assert counters["cpu_because.no_device"] >= sum(identity.device_calls(signs=CLIENTS, verifies=2 * CLIENTS).values())


def test_an_opencl_driver_does_not_take_over_its_signals(serve, convoy, identity):
    """`serve` stops HAProxy with SIGUSR1, which LLVM's handler would swallow."""
    haproxy = serve(convoy.but(CONVOY_BACKEND="opencl", CONVOY_OPERATIONS="ecdsa_verify,rsa_public"), clients=1)
    assert sum(haproxy.counters[f"{operation}.opencl"] for operation in identity.calls(verifies=1)) >= 2


@pytest.mark.parametrize("threads", [1, 2])
def test_default_settings_use_convoys_own_code_inside_the_sandbox(serve, convoy, identity, tmp_path_factory, threads):
    bursts = 16
    handshakes = bursts * CLIENTS
    haproxy = serve(convoy.unforced(), f"nbthread {threads}\n{sandbox(tmp_path_factory.mktemp('empty'))}", bursts)
    counters = haproxy.counters
    for operation, least in identity.calls(signs=handshakes, verifies=2 * handshakes).items():
        assert haproxy.answered(operation) >= least
    assert counters["device_faults"] == 0
    if identity.kind == "ec":
        assert counters["ecdsa_verify.vector"] > haproxy.answered("ecdsa_verify") / 2, counters
        assert not HAS_AVX2 or counters["ecdsa_sign.vector"] > handshakes / 2, counters
    elif HAS_AVX2:
        assert counters["rsa_private.vector"] > handshakes / 2, counters


@pytest.mark.skipif(not HAS_IFMA, reason="a batch of RSA pays only on IFMA")
def test_rsa_handshakes_share_cpu_batches_inside_the_sandbox(installed, certificates, convoy, tmp_path_factory):
    """A fixed crossover keeps the choice from depending on times, which a busy machine would spoil."""
    bursts, server = 8, certificates.identity("rsa")
    host = convoy.unforced().but(CONVOY_STATS="stderr", CONVOY_BACKEND="vector", CONVOY_CROSSOVER=1)
    more = f"nbthread 1\n{sandbox(tmp_path_factory.mktemp('empty'))}"
    with running(host.but(CONVOY_MAX_WAIT_US=20_000), installed("haproxy"), server, more) as (haproxy, port):
        for _ in range(bursts):
            fetch_in_burst(client_context(server), port, CLIENTS)
        counters = haproxy.finish(signal.SIGUSR1).counters
    # A lone call is a batch of one. So many joined another's batch if half the handshakes came in pairs.
    assert counters["rsa_private.vector"] - counters["rsa_private.batches"] > bursts * CLIENTS / 4, counters


@pytest.mark.parametrize("crossover", [None, 1], ids=["default settings", "every call batched"])
def test_certificates_are_generated_under_a_lock_while_handshakes_share_batches(
    installed, certificates, identity, convoy, crossover
):
    """A job that paused there would leave the lock to the next job on its thread, and HAProxy would abort."""
    (issuing,), bursts = identity.calls(signs=1), 4
    server = certificates.identity("rsa")  # HAProxy cannot serve generated certificates for an EC key of its own.
    signer = convoy.folder / "signer.pem"
    signer.write_text(identity.authority.read_text() + identity.authority_key.read_text())
    context = client_context(identity)
    host = convoy.unforced().but(CONVOY_STATS="stderr", CONVOY_BACKEND="vector", CONVOY_CROSSOVER=crossover)
    more, binding = "nbthread 2\ntune.ssl.default-dh-param 2048", f'ca-sign-file "{signer}" generate-certificates'
    with running(host, installed("haproxy"), server, more, "none", binding) as (haproxy, port):
        for burst in range(bursts):
            fetch_in_burst(context, port, CLIENTS, name=f"site-{burst}-{{}}.test")
        outcome = haproxy.finish(signal.SIGUSR1)
    assert outcome.status == 0, outcome.output
    counters = outcome.counters
    assert outcome.answered(issuing) >= bursts * CLIENTS
    assert outcome.answered("rsa_private") + outcome.answered("ecdsa_sign") >= 2 * bursts * CLIENTS
    if HAS_AVX2:
        assert counters[f"{issuing}.vector"] > 0, counters
        assert counters["rsa_private.vector"] >= counters["rsa_private.batches"] + HAS_IFMA, counters
        assert counters["rsa_private.batches"] > 0, counters
