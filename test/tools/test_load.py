"""A program that loads Convoy and does not use it pays next to nothing. Instructions are counted, so no clock is."""

import re
from pathlib import Path

import pytest

SNIPPET = Path(__file__).parents[2] / "cmake/install/convoy.cnf.in"
STOCK = Path("/etc/ssl/openssl.cnf")


# A file that has a limit is parsed a second time, to look for others that are misspelt.
@pytest.mark.parametrize(("settings", "most"), [("", 2_000_000), ("[convoy_sect]\noperations = estate\n", 3_000_000)])
def test_snippet_adds_few_instructions(call, configure, installed, openssl, build, settings, most):
    def instructions(text):
        configure(text)
        words = ("--tool=callgrind", "--callgrind-out-file=profile", openssl, "sha256", "/dev/null")
        return int(re.search(r"Collected : (\d+)", call(installed("valgrind"), *words).stderr)[1])

    without = instructions(STOCK.read_text())
    snippet = SNIPPET.read_text().replace("@MODULE@", str(build / "convoy.so"))
    with_convoy = instructions(STOCK.read_text() + snippet + settings)
    assert "OSSL_provider_init" in (Path(configure("")).parent / "profile").read_text()
    assert with_convoy - without <= most
