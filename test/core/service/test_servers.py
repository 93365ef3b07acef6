"""Stock servers whose processes share the batches of one service, through reloads."""

import os
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import nginx
import pytest
from haproxy import running, sandbox
from programs import PATIENCE
from tls import client_context, fetch

WORKERS = 32
RELOADS = 2


@pytest.fixture
def identity(certificates):
    """One for each device: the emulator is slow at RSA."""
    return certificates.identity("ec" if os.environ["CONVOY_BACKEND"] == "cuda" else "rsa")


@pytest.fixture
def service(serving, convoy):
    with serving(convoy.but(CONVOY_MAX_WAIT_US=20_000)) as started:
        yield started


@pytest.fixture
def client(convoy, socket_path):
    """It could not find the emulator, and has no vector code to fall back on."""
    return convoy.but(CONVOY_SERVICE=socket_path, LD_LIBRARY_PATH=None, CONVOY_BACKEND="cuda", CONVOY_STATS="stderr")


def assert_shared_batches(server, service, identity, handshakes):
    served = service.finish(signal.SIGTERM)
    signed_locally = server.offloaded["ecdsa_sign"]
    assert served.answered("ecdsa_sign") == 0 and signed_locally >= identity.calls(signs=handshakes).get(
        "ecdsa_sign", 0
    )
    assert served.offloaded == server.offloaded - Counter(ecdsa_sign=signed_locally)
    for operation, least in identity.device_calls(signs=handshakes, verifies=2 * handshakes).items():
        assert served.offloaded[operation] >= max(least, 2 * served.counters[f"{operation}.batches"]), served.counters


def test_nginx_workers_with_one_call_each_fill_batches_together(service, client, identity, installed):
    context = client_context(identity)
    with nginx.running(client, installed("nginx"), identity, WORKERS, "reuseport") as (master, port):
        for reloads in range(RELOADS + 1):
            if reloads:
                master.process.send_signal(signal.SIGHUP)
            master.wait_until(lambda gone=reloads * WORKERS: len(master.exited_processes) == gone)
            with ThreadPoolExecutor(WORKERS) as clients:
                list(clients.map(lambda _: fetch(context, port), range(2 * WORKERS)))
        outcome = master.finish(signal.SIGQUIT)
    assert outcome.status == 0 and len(outcome.processes) == 1 + (RELOADS + 1) * WORKERS
    assert_shared_batches(outcome, service, identity, (RELOADS + 1) * 2 * WORKERS)


def test_haproxys_in_their_sandboxes_fill_batches_together(service, client, identity, installed, tmp_path_factory):
    """Each has one handshake at a time, so that a batch of more must have come from several."""
    context, more = client_context(identity), f"nbthread 1\nmaster-worker\n{sandbox(tmp_path_factory.mktemp('empty'))}"
    count, handshakes = 6, 8

    def serve(_):
        with running(client, installed("haproxy"), identity, more) as (master, port):
            for reloads in range(RELOADS + 1):
                if reloads:
                    master.process.send_signal(signal.SIGUSR2)
                master.wait_until(lambda gone=reloads: master.output.count("Former worker") == gone)
                together.wait(PATIENCE)
                for _ in range(handshakes):
                    fetch(context, port)
            return master.finish(signal.SIGUSR1)

    together = threading.Barrier(count)
    with ThreadPoolExecutor(count) as pool:
        first, *others = pool.map(serve, range(count))
    for other in others:
        first.processes += other.processes
    assert_shared_batches(first, service, identity, count * (RELOADS + 1) * handshakes)
