"""A host that lists tpm2-openssl before the default provider keeps its keys in the TPM, which swtpm plays."""

import json
from pathlib import Path

import pytest

SNIPPET = Path(__file__).parents[3] / "cmake/install/convoy.cnf.in"
HOST = """openssl_conf = openssl_init
config_diagnostics = 1
[openssl_init]
providers = providers
[providers]
{providers}
[active]
activate = 1
[convoy_by_hand]
activate = 1
module = "{module}"
"""
TPM_FIRST = "tpm2 = active\ndefault = active\n"
PREFERENCE = "[openssl_init]\nalg_section = algorithms\n[algorithms]\ndefault_properties = ?provider=convoy\n"


@pytest.fixture
def host_with(convoy, build, installed, tmp_path_factory):
    """Gives a host with these providers, and more lines at the end of its configuration."""
    state = tmp_path_factory.mktemp("tpm")  # A socket's path must be short.
    sockets = f"--server type=unixio,path={state}/tpm --ctrl type=unixio,path={state}/tpm.ctrl".split()
    options = ("--tpm2", "--flags", "not-need-init,startup-clear", "--tpmstate", f"dir={state}")

    def host_with(providers, more=""):
        path = convoy.folder / "host.cnf"
        path.write_text(HOST.format(providers=providers, module=build / "convoy.so") + more)
        return convoy.but(OPENSSL_CONF=path, TPM2OPENSSL_TCTI=f"swtpm:path={state}/tpm")

    with convoy.but(OPENSSL_CONF="/dev/null").start(installed("swtpm"), "socket", *sockets, *options) as tpm:
        tpm.wait_until((state / "tpm").exists)
        yield host_with


@pytest.fixture(params=["snippet", "run", "by hand"])
def openssl(request, host_with, build):
    """The command, with Convoy switched on in each of the ways that the manual gives."""
    if request.param == "snippet":
        return host_with(TPM_FIRST, SNIPPET.read_text().replace("@MODULE@", str(build / "convoy.so"))).openssl
    if request.param == "by hand":
        return host_with("convoy = convoy_by_hand\n" + TPM_FIRST, PREFERENCE).openssl
    host = host_with(TPM_FIRST)
    return lambda words: host.run(build / "convoy", "run", "--", host.openssl_command, *words.split())


@pytest.mark.parametrize("kind", ["EC -pkeyopt group:P-256", "RSA -pkeyopt bits:2048"], ids=["EC", "RSA"])
def test_keys_are_made_in_the_tpm_and_sign_there(openssl, plain, tmp_path, kind):
    assert "convoy" in openssl("list -providers").output
    openssl(f"genpkey -algorithm {kind} -out key.pem")
    assert "TSS2 PRIVATE KEY" in (tmp_path / "key.pem").read_text()

    (tmp_path / "message").write_text("a message")
    openssl("pkey -in key.pem -pubout -out public.pem")
    openssl("pkeyutl -sign -inkey key.pem -digest sha256 -rawin -in message -out signature")
    plain.openssl(
        "dgst -sha256 -verify", tmp_path / "public.pem", "-signature", tmp_path / "signature", tmp_path / "message"
    )


def test_doctor_warns_where_loading_convoy_last_has_changed_the_order(host_with, build):
    def problems(providers):
        outcome = host_with(providers, PREFERENCE).run(build / "convoy", "doctor", "--json", status=None)
        return [problem["name"] for problem in json.loads(outcome.output)["problems"]]

    assert problems(TPM_FIRST + "convoy = convoy_by_hand\n") == ["provider_order"]
    assert problems("convoy = convoy_by_hand\n" + TPM_FIRST) == ["other_provider_preferred"]
    assert problems("default = active\ntpm2 = active\nconvoy = convoy_by_hand\n") == []
