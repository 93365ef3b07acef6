"""examples/jwks.py accepts PyJWT's tokens, and PyJWT accepts Convoy's."""

import json
import re
import sys
from pathlib import Path

import convoy
import jwt
import pytest
from jwt.algorithms import ECAlgorithm, RSAAlgorithm
from jwt.utils import base64url_encode
from samples import EC, RSA, private

EXAMPLE = Path(__file__).resolve().parents[3] / "examples/jwks.py"
CLAIMS = {"sub": "vehicle 17", "iss": "fleet", "aud": "gateway", "exp": 2**40}


def token(key, algorithm, kid, **claims):
    return jwt.encode(CLAIMS | claims, key, algorithm, {"kid": kid})


@pytest.fixture(scope="module")
def verify(plain):
    rsa = RSAAlgorithm.to_jwk(RSA[1].public_key(), True)
    keys = [
        ECAlgorithm.to_jwk(EC[0].public_key(), True) | {"kid": "ec"},
        rsa | {"kid": "rsa", "alg": "RS256"},
        rsa | {"kid": "for encryption", "use": "enc"},
        rsa | {"kid": "for pss", "alg": "PS256"},
        RSAAlgorithm.to_jwk(RSA[0].public_key(), True) | {"kid": "weak"},
        ECAlgorithm.to_jwk(EC[1].public_key(), True) | {"kid": "ec"},
        ECAlgorithm.to_jwk(EC[2].public_key(), True),
    ]
    (plain.folder / "jwks.json").write_text(json.dumps({"keys": keys}))

    def run(tokens, status):
        words = (sys.executable, EXAMPLE, "jwks.json", "--issuer=fleet", "--audience=gateway")
        outcome = plain.run(*words, given="\n".join(tokens).encode(), status=status)
        return [json.loads(line) for line in outcome.output.splitlines() if not line.startswith("jwks: ")], outcome

    return run


def test_stream_of_pyjwt_tokens_is_accepted_in_order(verify):
    signers = [(EC[0], "ES256", "ec"), (RSA[1], "RS256", "rsa")]
    answers, outcome = verify([token(*signers[number % 2], jti=number) for number in range(300)], status=0)
    assert answers == [{"claims": CLAIMS | {"jti": number}} for number in range(300)]
    assert outcome.offloaded == {"ecdsa_verify": 150, "rsa_public": 150}


@pytest.mark.filterwarnings("ignore:The RSA key is 1024 bits")
def test_each_bad_token_is_refused_alone(verify):
    good = token(EC[0], "ES256", "ec")
    cases = {
        token(EC[1], "ES256", "ec"): "the signature is not valid",
        token(None, "none", "ec"): "this key is for ES256",
        token(bytes(32), "HS256", "rsa"): "this key is for RS256",
        token(RSA[1], "PS256", "rsa"): "this key is for RS256",
        token(RSA[1], "RS256", "ec"): "this key is for ES256",
        token(RSA[1], "RS256", "for encryption"): "unknown key",
        token(RSA[1], "RS256", "for pss"): "unknown key",
        token(RSA[0], "RS256", "weak"): "unknown key",
        token(EC[0], "ES256", "ec", exp=1): "expired, or not yet valid",
        token(EC[0], "ES256", "ec", nbf=2**39): "expired, or not yet valid",
        token(EC[0], "ES256", "ec", aud=["bank"]): "for another audience",
        token(EC[0], "ES256", "ec", iss="bank"): "from another issuer",
        token(EC[0], "ES256", "ec", nbf=True): '"exp" is missing, or a time is not a number',
        jwt.encode({"aud": "gateway"}, EC[0], "ES256", {"kid": "ec"}): '"exp" is missing, or a time is not a number',
        jwt.api_jws.encode(b'{"exp": 1e999}', EC[0], "ES256", {"kid": "ec"}): "a number is not finite",
        jwt.encode(CLAIMS, EC[2], "ES256"): None,
        good[:-1] + chr(ord(good[-1]) + 1): "not base64url",
        good + "A" * 200_000: "the line is longer than 16384 bytes",
        f"Bearer {good}": "not a token: a line must hold three parts of base64url, joined by dots, in UTF-8",
        "W10.e30.": "not a JSON object",
        good: None,
    }
    answers, _ = verify(cases, status=1)
    assert [answer.get("error") for answer in answers] == list(cases.values())


def test_byte_order_mark_blank_lines_and_carriage_returns_are_no_tokens(verify):
    good = token(EC[0], "ES256", "ec")
    answers, _ = verify([f"\ufeff{good}\r", "", " \r", good, "", ""], status=0)
    assert answers == [{"claims": CLAIMS}] * 2


def test_each_key_that_is_left_out_is_named(verify):
    _, outcome = verify([], status=0)
    assert re.findall("left out the key '(.*?)'", outcome.output) == ["for encryption", "for pss", "weak", "ec"]


@pytest.mark.parametrize(("algorithm", "padding"), [("RS256", "pkcs1"), ("PS256", "pss")])
def test_pyjwt_accepts_our_signatures(algorithm, padding):
    signed = b".".join(base64url_encode(json.dumps(part).encode()) for part in ({"alg": algorithm}, CLAIMS))
    (signature,) = convoy.rsa_sign(private(RSA[1]), [signed], padding=padding)
    ours = signed + b"." + base64url_encode(signature)
    assert jwt.decode(ours, RSA[1].public_key(), [algorithm], audience="gateway") == CLAIMS
