"""Every form of a key is read, anything else is refused, and each is parsed once."""

import json
import random

import convoy
import pytest
from convoy import _key_lists
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, Encoding, PrivateFormat, PublicFormat
from jwt.algorithms import ECAlgorithm, RSAAlgorithm
from samples import EC, RSA, ecdsa, point, private, public, statuses

DER, PEM, TRADITIONAL = Encoding.DER, Encoding.PEM, PrivateFormat.TraditionalOpenSSL
EC_JWK, RSA_JWK = ECAlgorithm.to_jwk(EC[0].public_key(), True), RSAAlgorithm.to_jwk(RSA[0], True)
RSA_PUBLIC_JWK = RSAAlgorithm.to_jwk(RSA[0].public_key(), True)
EC_PARAMETERS = b"-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n"
RSA_SIGNATURE = RSA[0].sign(b"", padding.PKCS1v15(), hashes.SHA256())

P256_PUBLIC = {
    "pem": public(EC[0]),
    "pem text": public(EC[0]).decode().replace("\n", "\r\n"),
    "der": public(EC[0], DER),
    "point": point(EC[0]),
    "compressed point": public(EC[0], Encoding.X962, PublicFormat.CompressedPoint),
    "jwk": EC_JWK,
    "jwk text": json.dumps(EC_JWK),
    "jwk text after a byte-order mark": json.dumps(EC_JWK).encode("utf-8-sig"),
}
P256_PRIVATE = {
    "private pem": private(EC[0]),
    "private der": private(EC[0], DER, TRADITIONAL),
    "private pem after parameters": EC_PARAMETERS + private(EC[0], PEM, TRADITIONAL),
    "private jwk": ECAlgorithm.to_jwk(EC[0], True),
}
RSA_PUBLIC = {
    "pem": public(RSA[0]).decode(),
    "indented pem": public(RSA[0]).replace(b"\n", b"\n    "),
    "der": public(RSA[0], DER),
    "pkcs1 pem": public(RSA[0], PEM, PublicFormat.PKCS1),
    "pkcs1 der": public(RSA[0], DER, PublicFormat.PKCS1),
    "jwk": RSA_PUBLIC_JWK,
}
RSA_PRIVATE = {
    "private pem": private(RSA[0]),
    "private der": private(RSA[0], DER),
    "private pkcs1 pem": private(RSA[0], PEM, TRADITIONAL),
    "private pkcs1 der": private(RSA[0], DER, TRADITIONAL),
    "private jwk": RSA_JWK,
    "private jwk without factors": RSA_PUBLIC_JWK | {"d": RSA_JWK["d"]},
}


def each_of(cases):
    return pytest.mark.parametrize("data", cases.values(), ids=cases)


@each_of(P256_PUBLIC | P256_PRIVATE)
def test_p256_key_is_read(data):
    key = convoy.P256Key(data)
    assert key.point == point(EC[0])
    assert convoy.p256_verify([key, data], [b""] * 2, [ecdsa(EC[0], b"")] * 2) == [True, True]


@each_of(RSA_PUBLIC | RSA_PRIVATE)
def test_rsa_key_is_read(data):
    key, is_private = convoy.RsaKey(data), data in RSA_PRIVATE.values()
    assert (key.bits, key.is_private) == (1024, is_private)
    assert convoy.rsa_verify([key, data], [b""] * 2, [RSA_SIGNATURE] * 2) == [True, True]
    assert convoy.rsa_sign(data, [b""]) == [RSA_SIGNATURE if is_private else None]


@pytest.mark.parametrize("form", [(PEM, PrivateFormat.PKCS8), (DER, PrivateFormat.PKCS8), (PEM, TRADITIONAL)])
def test_encrypted_key_needs_its_password(form):
    data = private(RSA[0], *form, BestAvailableEncryption(b"sesame"))
    assert convoy.RsaKey(data, password="sesame").is_private
    for password in (None, b"barley"):
        with pytest.raises(ValueError, match="password"):
            convoy.RsaKey(data, password=password)


@each_of(
    {
        "empty": (b"", "not a P-256 key"),
        "infinity": (b"\0", "not a P-256 key"),
        "another curve": (public(ec.derive_private_key(7, ec.SECP256K1())), "not a P-256 key"),
        "rsa": (public(RSA[0]), "not a P-256 key"),
        "more after the der": (public(EC[0], DER) + b"\0", "not a P-256 key"),
        "two keys": (public(EC[0]) + public(EC[1]), "more than one key"),
        "off the curve": (EC_JWK | {"y": EC_JWK["x"]}, "not a point on P-256"),
        "jwk of another curve": (EC_JWK | {"crv": "P-384"}, "'crv'"),
        "whole jwks": ({"keys": [EC_JWK]}, "Give one of its 'keys'"),
        "not base64url": (EC_JWK | {"x": "a+b/"}, "'x' is missing, or is not base64url"),
        "not a string": (EC_JWK | {"x": [1]}, "'x' must be a string"),
        "nested json": ('{"x":' + "[" * 60_000, "not valid JSON"),
        "huge": (bytes(1 << 20), "longer than 65,536 bytes"),
    }
)
def test_bad_p256_key_is_refused_with_its_reason(data):
    key, reason = data
    with pytest.raises(ValueError, match=reason):
        convoy.P256Key(key)
    results = convoy.p256_verify([key, point(EC[0])], [b""] * 2, [ecdsa(EC[0], b"")] * 2)
    assert statuses(results) == ["BAD_KEY", "OK"] and reason in results.reason(0)


@each_of(
    {
        "p256": (public(EC[0]), "not an RSA key"),
        "jwk of p256": (EC_JWK, "'kty'"),
        "exponent of 1": (RSA_PUBLIC_JWK | {"e": "AQ"}, "impossible modulus or exponent"),
        "tiny": (RSA_PUBLIC_JWK | {"n": "AQAB"}, "512 to 16,384 bits"),
        "huge": (RSA_PUBLIC_JWK | {"n": "_" * 4000}, "512 to 16,384 bits"),
        "some factors": (RSA_JWK | {"qi": None}, "'qi' is missing"),
    }
)
def test_bad_rsa_key_is_refused_with_its_reason(data):
    key, reason = data
    results = convoy.rsa_verify([key], [b""], [RSA_SIGNATURE])
    assert statuses(results) == ["BAD_KEY"] and reason in results.reason(0)


def test_damaged_keys_fail_without_raising():
    generator = random.Random(1)

    def damaged(data):
        place = generator.randrange(len(data))
        return data[:place] + generator.randbytes(generator.randrange(2)) + data[place + 1 :]

    forms = [public(EC[0]), public(EC[0], DER), json.dumps(EC_JWK).encode(), public(RSA[0]), public(RSA[0], DER)]
    keys = [damaged(form) for form in forms for _ in range(40)]
    for verify, signature in ((convoy.p256_verify, ecdsa(EC[1], b"")), (convoy.rsa_verify, bytes(127) + b"\2")):
        assert not any(verify(keys, [b""] * len(keys), [signature] * len(keys)))


@pytest.mark.parametrize(
    ("name", "verify", "forms", "times"),
    [
        ("parse_p256", convoy.p256_verify, {form: P256_PUBLIC[form] for form in ("pem", "der", "jwk")}, 1),
        ("parse_p256", convoy.p256_verify, P256_PRIVATE, 2),
        ("parse_rsa", convoy.rsa_verify, RSA_PUBLIC, 1),
        ("parse_rsa", convoy.rsa_verify, RSA_PRIVATE, 2),
    ],
)
def test_public_key_is_parsed_once_and_private_key_once_a_call(monkeypatch, name, verify, forms, times):
    parse, parsed = getattr(_key_lists, name), []
    monkeypatch.setattr(_key_lists, name, lambda data: parsed.append(data) or parse(data))
    for reader in (_key_lists.P256_KEYS, _key_lists.RSA_KEYS):
        monkeypatch.setattr(reader, "_cache", {})
    for _ in range(2):
        keys = [dict(data) if isinstance(data, dict) else data for data in forms.values() for _ in range(3)]
        verify(keys, [b""] * len(keys), [b""] * len(keys))
    assert len(parsed) == times * len(forms)


def test_cache_of_keys_is_bounded(monkeypatch):
    monkeypatch.setattr(_key_lists, "MOST_CACHED_KEYS", 4)
    keys = [public(EC[0]) + b" " * count for count in range(10)]
    assert convoy.p256_verify(keys, [b""] * 10, [ecdsa(EC[0], b"")] * 10)
    assert 0 < len(_key_lists.P256_KEYS._cache) <= 4


def test_key_that_was_changed_is_read_again():
    jwk, signature = dict(EC_JWK), ecdsa(EC[0], b"")
    assert convoy.p256_verify([jwk], [b""], [signature]) == [True]
    jwk.update(ECAlgorithm.to_jwk(EC[1].public_key(), True))
    assert convoy.p256_verify([jwk], [b""], [signature]) == [False]
