"""With convoy.jwt, PyJWT gives its own answers, and Convoy computes them."""

import gc
import re
import sys

import convoy.jwt
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from jwt.algorithms import get_default_algorithms
from jwt.utils import base64url_decode, base64url_encode
from samples import EC, RSA, counted, private, public

CLAIMS = {"sub": "vehicle 17"}
UNCHANGED = jwt.PyJWS()
SIGNERS = {"ES256": EC[0], "RS256": RSA[1], "PS256": RSA[1]}
VERIFYING = {"ES256": "ecdsa_verify", "RS256": "rsa_public", "PS256": "rsa_public"}
SIGNING = {"ES256": "ecdsa_sign", "RS256": "rsa_private", "PS256": "rsa_private"}
each_algorithm = pytest.mark.parametrize("algorithm", SIGNERS)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    """For one test only, since the other files take PyJWT for their reference."""
    monkeypatch.setattr(jwt.api_jws._jws_global_obj, "_algorithms", get_default_algorithms())
    for module in (jwt.api_jws, jwt.api_jwk):
        monkeypatch.setattr(module, "get_default_algorithms", get_default_algorithms)
    convoy.jwt.register()


def their_token(algorithm):
    return UNCHANGED.encode(b'{"sub": "vehicle 17"}', SIGNERS[algorithm], algorithm)


def outcome_of(call, *arguments):
    try:
        return call(*arguments)
    except Exception as fault:
        return type(fault), re.sub(r" at 0x\w+", "", str(fault))  # One of PyJWT's messages has an address.


@each_algorithm
def test_token_is_verified_under_each_form_of_key(algorithm):
    key, token = SIGNERS[algorithm], their_token(algorithm)
    jwk = jwt.PyJWK(jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), True), algorithm)
    with counted(VERIFYING[algorithm], 8):
        for form in (key.public_key(), public(key), public(key).decode(), jwk):
            assert jwt.decode(token, form, [algorithm]) == jwt.PyJWT().decode(token, form, [algorithm]) == CLAIMS


@pytest.mark.parametrize("algorithm", SIGNING)
def test_issued_token_passes_without_convoy(algorithm):
    key = SIGNERS[algorithm]
    with counted(SIGNING[algorithm], 2):
        tokens = [jwt.encode(CLAIMS, form, algorithm) for form in (key, private(key))]
    assert [UNCHANGED.decode(token, key.public_key(), [algorithm]) for token in tokens] == [b'{"sub":"vehicle 17"}'] * 2


@each_algorithm
def test_forgery_and_expired_token_are_refused(algorithm):
    key = SIGNERS[algorithm]
    expired = jwt.encode({"exp": 1}, key, algorithm)
    forged = their_token(algorithm).rpartition(".")[0] + "." + expired.rpartition(".")[2]
    with counted(VERIFYING[algorithm], 2):
        for token, refusal in ((forged, jwt.InvalidSignatureError), (expired, jwt.ExpiredSignatureError)):
            with pytest.raises(refusal):
                jwt.decode(token, key.public_key(), [algorithm])


@each_algorithm
@pytest.mark.filterwarnings("ignore:The RSA key is 1024 bits")
def test_wrong_key_or_signature_has_the_outcome_that_it_has_without_convoy(algorithm):
    signed, _, encoded = their_token(algorithm).encode().rpartition(b".")
    good = base64url_decode(encoded)
    signatures = [good, b"", good[1:], b"\0" + good, good + b"\0", bytes(len(good)), b"\xff" * len(good)]
    keys = [*EC[:2], *RSA, ec.derive_private_key(7, ec.SECP384R1())]
    for key in [*keys, *(key.public_key() for key in keys), *map(public, keys), "nonsense", None]:
        for signature in signatures:
            arguments = (signed + b"." + base64url_encode(signature), key, [algorithm])
            assert outcome_of(jwt.api_jws.decode, *arguments) == outcome_of(UNCHANGED.decode, *arguments)
    arguments = (b"", SIGNERS[algorithm].public_key(), algorithm)
    assert outcome_of(jwt.api_jws.encode, *arguments) == outcome_of(UNCHANGED.encode, *arguments)


def test_key_of_another_package_signs_for_itself():
    class InHsm:
        key_size = 2048

        def sign(self, *arguments):
            return b"from the HSM"

    rsa.RSAPrivateKey.register(InHsm)
    assert jwt.encode(CLAIMS, InHsm(), "RS256").endswith(base64url_encode(b"from the HSM").decode())


def test_private_pem_is_forgotten_once_the_program_drops_it():
    pem = private(RSA[1])
    loaded = jwt.get_algorithm_by_name("RS256").prepare_key(pem)
    assert convoy.rsa_sign(pem, [b""]) and jwt.get_algorithm_by_name("PS256").prepare_key(pem) is loaded
    held = sys.getrefcount(loaded)
    del pem
    gc.collect()
    assert sys.getrefcount(loaded) == held - 1


def test_algorithm_that_the_program_removed_or_replaced_stays_so():
    class Custom(jwt.algorithms.NoneAlgorithm):
        pass

    del jwt.api_jws._jws_global_obj._algorithms["PS256"]
    jwt.api_jws._jws_global_obj._algorithms["RS256"] = Custom()
    convoy.jwt.register()
    assert isinstance(jwt.get_algorithm_by_name("RS256"), Custom)
    with pytest.raises(NotImplementedError):
        jwt.get_algorithm_by_name("PS256")
