"""Random sequences of key and EVP calls give the same results and bytes with Convoy as without it."""

import os
import re
from pathlib import Path

import pytest

FIRST_SEED = os.environ.get("CONVOY_TEST_SEED", "1")
SEQUENCES = os.environ.get("CONVOY_TEST_SEQUENCES", "50")
# On a newer OpenSSL, the build that was made against the system's too.
OTHER_BUILDS = [Path(folder) for folder in os.environ.get("CONVOY_TEST_OTHER_BUILD", "").split(os.pathsep) if folder]


def transcript(host, build, kind="keys", sequences=SEQUENCES):
    return host.run(build / "test/transcript", kind, FIRST_SEED, sequences)


@pytest.fixture(scope="module")
def expected(plain, build):
    lines = transcript(plain, build).output.splitlines()
    for call in (
        "verify = 1",
        "verify = 0",
        "change point = 1",
        "compare RSA parameters = 1",
        "derive = 1",
        "its key = 1",
    ):
        assert any(call in line for line in lines), call
    return lines


@pytest.fixture(params=[None, *OTHER_BUILDS], ids=lambda other: "older module" if other else "own module")
def configuration(request, build):
    return (request.param or build) / "convoy.cnf"


def assert_same(outcome, expected):
    found = outcome.output.splitlines()
    for number, (theirs, ours) in enumerate(zip(expected, found, strict=False)):
        if theirs != ours:
            start = max(at for at in range(number) if expected[at].startswith("seed"))
            pytest.fail("\n".join([*expected[start:number], f"expected: {theirs}", f"   found: {ours}"]))
    assert len(found) == len(expected)


def test_recommended_configuration_changes_nothing_about_keys(convoy, build, expected):
    outcome = transcript(convoy.unforced(), build)
    assert_same(outcome, expected)
    assert all(
        outcome.answered(operation) > 0 for operation in ("ecdsa_verify", "ecdsa_sign", "rsa_public", "rsa_private")
    )


def test_plain_preference_changes_nothing_about_keys_when_offloading(convoy, configuration, build, expected):
    plain_preference = convoy.folder / "plain.cnf"
    text, changes = re.subn(r"(?m)^(default_properties = \?provider=convoy),.*", r"\1", configuration.read_text())
    assert changes == 1
    plain_preference.write_text(text)
    outcome = transcript(convoy.but(OPENSSL_CONF=plain_preference, CONVOY_BACKEND="vector", CONVOY_CROSSOVER=1), build)
    assert_same(outcome, expected)
    assert outcome.counters["ecdsa_verify.vector"] > 0
    assert outcome.counters[f"ecdsa_sign.{outcome.route_of('ecdsa_sign')}"] > 0


@pytest.mark.parametrize(("kind", "operations"), [("EC", ["ecdsa_verify"]), ("RSA", ["rsa_public", "rsa_private"])])
def test_signature_contexts_behave_as_the_default_providers(plain, convoy, build, kind, operations):
    backend = os.environ.get("CONVOY_BACKEND", "none")
    route = "cpu" if backend == "none" else backend
    sequences = 3 if route == "cuda" else 60  # The emulator is slow, and the other routes show as much of the provider.
    expected = transcript(plain, build, kind, sequences).output.splitlines()
    assert sum(line in ("finish verifying = 1", "valid = 1") for line in expected) > 5 * sequences
    outcome = transcript(convoy, build, kind, sequences)
    assert_same(outcome, expected)
    assert all(outcome.counters[f"{operation}.{route}"] > sequences for operation in operations), outcome.counters
    assert kind != "EC" or outcome.counters[f"ecdsa_sign.{outcome.route_of('ecdsa_sign')}"] > sequences
    assert outcome.counters["device_faults"] == 0
