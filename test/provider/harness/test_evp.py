"""OpenSSL's evp_test, on its files for EC and RSA keys and on our stanzas for ESTATE."""

import re
from pathlib import Path

import pytest

ESTATE_STANZAS = Path(__file__).with_name("evpciph_estate.txt")

# Each file, and the operations that it must bring to the device.
FILES = {
    "evppkey_ecdsa.txt": {"ecdsa_sign", "ecdsa_verify"},
    "evppkey_rsa.txt": {"rsa_public", "rsa_private"},
    "evppkey_rsa_common.txt": {"rsa_public", "rsa_private"},
    "evppkey_ecc.txt": set(),
    "evppkey_ecdh.txt": set(),
    "evppkey_brainpool.txt": set(),
    "evppkey_kas.txt": set(),
    "evppkey_mismatch.txt": set(),
    "evppkey_sm2.txt": set(),
}


@pytest.fixture
def evp_test(plain, programs, source, configurations):
    """Returns the outcome, and (tests, errors, skipped, the lines of the failing stanzas)."""

    def evp_test(configuration, file):
        path = source / "test/recipes/30-test_evp_data" / file
        outcome = plain.run(programs / "evp_test", "-config", configurations[configuration], path, status=None)
        totals = re.search(r"Completed (\d+) tests with (\d+) errors and (\d+) skipped", outcome.output)
        assert totals, outcome.output
        return outcome, (*map(int, totals.groups()), re.findall(rf"{path.name}:(\d+)", outcome.output))

    return evp_test


@pytest.mark.parametrize("file", FILES)
def test_results_equal_the_baseline(evp_test, file):
    baseline, expected = evp_test("baseline", file)
    convoy, results = evp_test("convoy", file)
    print(f"\n{file}: {results[0]} tests, {results[1]} errors; {convoy.route} answered {dict(convoy.offloaded)}")
    assert not baseline.processes
    assert (convoy.status, results) == (baseline.status, expected), convoy.output
    assert convoy.offloaded.keys() >= FILES[file]


def test_estate_stanzas_pass(evp_test):
    convoy, results = evp_test("convoy", ESTATE_STANZAS)
    assert (convoy.status, results) == (0, (ESTATE_STANZAS.read_text().count("\nCipher = "), 0, 0, [])), convoy.output
    if convoy.route != "vector":
        assert convoy.offloaded["estate"] >= results[0]


@pytest.mark.parametrize("file", ["evppkey_ecdsa.txt", "evppkey_rsa_common.txt"])
def test_sabotage_fails_more_stanzas_than_the_baseline(evp_test, file):
    sabotaged, results = evp_test("sabotaged", file)
    assert sabotaged.status != 0
    assert results[1] > evp_test("baseline", file)[1][1]


def test_sabotage_fails_the_estate_stanzas(evp_test):
    sabotaged, results = evp_test("sabotaged", ESTATE_STANZAS)
    if sabotaged.route == "vector":
        pytest.skip("ESTATE has no vector route")
    assert sabotaged.status != 0 and results[1] > 0
