"""A program that loads Convoy and does not use it pays next to nothing. Instructions are counted, so no clock is."""

import re
from pathlib import Path

SNIPPET = Path(__file__).parents[2] / "cmake/install/convoy.cnf.in"
STOCK = Path("/etc/ssl/openssl.cnf")


def test_snippet_adds_at_most_three_million_instructions(call, configure, installed, openssl, build):
    def instructions(text):
        configure(text)
        words = ("--tool=callgrind", "--callgrind-out-file=profile", openssl, "sha256", "/dev/null")
        return int(re.search(r"Collected : (\d+)", call(installed("valgrind"), *words).stderr)[1])

    without = instructions(STOCK.read_text())
    with_convoy = instructions(STOCK.read_text() + SNIPPET.read_text().replace("@MODULE@", str(build / "convoy.so")))
    assert "OSSL_provider_init" in (Path(configure("")).parent / "profile").read_text()
    assert with_convoy - without <= 3_000_000
