"""PyJWT's own tests pass with convoy.jwt. They are fetched, and are no part of this project."""

import subprocess
import sys
from pathlib import Path

FETCH = Path(__file__).resolve().parents[3] / "scripts/lib/fetch"
# Those of tokens, keys and algorithms. The rest are about PyJWT's HTTP client, its helpers and its packaging.
FILES = ["test_algorithms.py", "test_api_jwk.py", "test_api_jws.py", "test_api_jwt.py", "test_jwt.py"]
RUN = """
import sys, convoy.jwt, jwt, pytest
convoy.jwt.register()
for name in ("ECAlgorithm", "RSAAlgorithm", "RSAPSSAlgorithm"):  # The tests also make these themselves.
    setattr(jwt.algorithms, name, getattr(convoy.jwt, name))
sys.exit(pytest.main(sys.argv[1:]))
"""


def test_pyjwts_own_tests_pass_and_reach_convoy(plain):
    tests = Path(subprocess.check_output([FETCH, "pyjwt-source"], text=True).strip()) / "tests"
    words = ("-q", "-p", "no:cacheprovider", *(tests / name for name in FILES))
    outcome = plain.run(sys.executable, "-B", "-c", RUN, *words)
    assert outcome.offloaded.keys() == {"ecdsa_sign", "ecdsa_verify", "rsa_public", "rsa_private"}
