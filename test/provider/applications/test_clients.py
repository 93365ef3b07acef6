"""The distribution's curl and Python, with Convoy switched on by configuration alone."""

from pathlib import Path

import pytest
from programs import LOOPBACK
from tls import port_of, s_server


@pytest.mark.parametrize("version", ["1.2", "1.3"])
def test_curl_fetches_a_page_with_a_client_certificate(convoy, plain, identity, installed, version):
    options = ("--disable", "--silent", "--show-error", "--noproxy", "*", "--tls-max", version)
    credentials = ("--cacert", identity.authority, "--cert", identity.bundle)
    with s_server(plain, identity) as server:
        curl = convoy.run(installed("curl"), *options, *credentials, f"https://{LOOPBACK}:{port_of(server)}/")
    assert f"TLSv{version}" in curl.output and f"{identity.kind}-leaf" in curl.output
    assert curl.offloaded in [identity.calls(signs=1, verifies=count) for count in (2, 3)]


def test_handshakes_of_python_threads_share_batches(convoy, identity, installed):
    pairs = 8
    script = Path(__file__).with_name("threaded_handshakes.py")
    patient = convoy.but(CONVOY_MAX_WAIT_US=20_000)
    python = patient.run(installed("python3"), script, identity.authority, identity.bundle, pairs)
    assert python.output == f"{pairs} handshakes\n"
    for operation, least in identity.calls(signs=2 * pairs, verifies=4 * pairs).items():
        assert python.offloaded[operation] >= least
    for operation in identity.device_calls(signs=1, verifies=1):
        assert python.counters[f"{operation}.batches"] < python.offloaded[operation]
