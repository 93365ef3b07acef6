"""squid, whose C++ globals free its keys after OpenSSL's clean-up."""

from programs import LOOPBACK, free_port

# Parsing opens no port.
CONFIGURATION = """
https_port {address} tls-cert={identity.certificate} tls-key={identity.key}
visible_hostname localhost
"""


def test_exit_is_clean_with_a_tls_port(convoy, identity, installed, tmp_path):
    path = tmp_path / "squid.conf"
    path.write_text(CONFIGURATION.format(address=f"{LOOPBACK}:{free_port()}", identity=identity))
    outcome = convoy.unforced().run(installed("squid"), "-k", "parse", "-f", path)
    assert f"Using certificate in {identity.certificate}" in outcome.output
    assert len(outcome.processes) == 1, outcome.output
