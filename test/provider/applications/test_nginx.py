"""nginx, whose master loads Convoy and then forks workers, again at each reload."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from nginx import running
from programs import HAS_AVX2
from tls import client_context, fetch

WORKERS = 3
RELOADS = 2
CLIENTS = 6


class Load:
    """Clients that connect again and again, and count the pages that they get."""

    def __init__(self, identity, port):
        self._context, self._port = client_context(identity), port
        self._pages = [0] * CLIENTS
        self._done, self._pool = threading.Event(), ThreadPoolExecutor(CLIENTS)

    @property
    def pages(self):
        return sum(self._pages)

    def _client(self, number):
        while not self._done.wait(0.02):
            fetch(self._context, self._port)
            self._pages[number] += 1

    def __enter__(self):
        self._clients = [self._pool.submit(self._client, number) for number in range(CLIENTS)]
        return self

    def __exit__(self, *failure):
        self._done.set()
        self._pool.shutdown()
        for client in self._clients:
            client.result()


@pytest.fixture
def serve(installed, identity):
    """Reloads nginx under load. Returns its outcome, and how many pages it served."""

    def serve(host, pages_per_generation=2 * CLIENTS):
        with running(host, installed("nginx"), identity, WORKERS) as (nginx, port):
            with Load(identity, port) as load:
                for reloads in range(RELOADS + 1):
                    if reloads:
                        nginx.process.send_signal(signal.SIGHUP)
                    nginx.wait_until(lambda gone=reloads * WORKERS: len(nginx.exited_processes) == gone)
                    nginx.wait_until(lambda goal=load.pages + pages_per_generation: load.pages >= goal)
            outcome = nginx.finish(signal.SIGQUIT)
        assert (outcome.status, outcome.output) == (0, "")
        assert len(outcome.processes) == 1 + (RELOADS + 1) * WORKERS
        return outcome, load.pages

    return serve


def test_workers_of_every_generation_get_a_device(serve, convoy, identity):
    nginx, pages = serve(convoy)
    for operation, least in identity.calls(signs=pages, verifies=2 * pages).items():
        assert nginx.offloaded[operation] >= least


def test_default_settings_make_no_lone_call_wait(serve, convoy, identity):
    nginx, pages = serve(convoy.but(CONVOY_CROSSOVER=None))
    for operation, least in identity.calls(signs=pages, verifies=2 * pages).items():
        by_default, alone = nginx.counters[f"{operation}.cpu"], nginx.counters[f"{operation}.vector"]
        assert by_default + alone == nginx.answered(operation) >= least
        assert nginx.counters[f"{operation}.batches"] == alone


@pytest.mark.parametrize("identity", ["rsa"], indirect=True)
def test_workers_leave_only_their_first_rsa_signatures_to_the_default_provider(serve, convoy):
    nginx, pages = serve(convoy.unforced(), pages_per_generation=40 * WORKERS)
    assert nginx.answered("rsa_private") >= pages
    assert nginx.counters["rsa_private.cpu"] > 0
    assert not HAS_AVX2 or nginx.counters["rsa_private.vector"] > pages / 2, nginx.counters


@pytest.mark.parametrize("identity", ["ec"], indirect=True)
def test_workers_sign_and_verify_in_convoys_own_code(serve, convoy):
    nginx, pages = serve(convoy.unforced(), pages_per_generation=60 * WORKERS)
    assert nginx.answered("ecdsa_verify") >= 2 * pages
    assert nginx.counters["ecdsa_verify.vector"] > nginx.answered("ecdsa_verify") / 2, nginx.counters
    assert nginx.answered("ecdsa_sign") >= pages
    assert not HAS_AVX2 or nginx.counters["ecdsa_sign.vector"] > pages / 2, nginx.counters
