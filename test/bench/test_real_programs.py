"""scripts/real-programs runs every program, and Convoy answers its calls. No speed is asserted."""

from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/real-programs"
BRIEFLY = ("--rounds=1", "--seconds=0")


@pytest.fixture
def measure(plain, build):
    return lambda *words, **options: plain.run(SCRIPT, f"--build={build}", *BRIEFLY, *words, **options).output


def shares_in(table):
    rows = [line.strip("| ").split(" | ") for line in table.splitlines() if line.startswith("| ")][1:]
    return {(row[0], row[1]): row[-1] for row in rows}


def test_convoy_answers_every_program_and_cryptographys_wheel(measure):
    shares = shares_in(measure("--set=crossover=1", "--set=backend=vector"))
    # The wheel of `cryptography` makes low-level RSA keys, which Convoy leaves to OpenSSL 4.
    on_the_wheel = {("PyJWT", f"RS256 tokens {done}"): "0%" for done in ("issued", "verified")}
    assert len(shares) == 20 and {row: share for row, share in shares.items() if share != "100%"} == on_the_wheel


def test_setting_reaches_the_rows_that_are_picked(measure):
    assert shares_in(measure("--set=backend=none", "php-es256-verify")) == {("PHP", "ES256 tokens verified"): "0%"}


@pytest.mark.parametrize(
    ("word", "status", "cause"),
    [
        ("apache", 2, "no row is named like"),
        ("--set=vector_cod=avx2", 1, "vector_cod is not a setting"),
        ("--set=backend=abacus", 1, "abacus"),
        ("--set=x", 2, "NAME="),
    ],
)
def test_typo_is_refused(measure, word, status, cause):
    assert cause in measure(word, status=status)
