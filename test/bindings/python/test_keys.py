"""Every form of a key is read, anything else is refused, and each is parsed once."""

import base64
import gc
import json
import pickle
import random
import sys

import convoy
import pytest
from convoy import _key_cache, _key_lists
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, Encoding, PrivateFormat, PublicFormat
from jwt.algorithms import ECAlgorithm, RSAAlgorithm
from jwt.utils import base64url_decode, base64url_encode, to_base64url_uint
from samples import EC, RSA, certificate, ecdsa, point, private, public, statuses

DER, PEM, TRADITIONAL = Encoding.DER, Encoding.PEM, PrivateFormat.TraditionalOpenSSL
EC_JWK, RSA_JWK = ECAlgorithm.to_jwk(EC[0].public_key(), True), RSAAlgorithm.to_jwk(RSA[0], True)
RSA_PUBLIC_JWK = RSAAlgorithm.to_jwk(RSA[0].public_key(), True)
EC_PARAMETERS = b"-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n"
RSA_SIGNATURE = RSA[0].sign(b"", padding.PKCS1v15(), hashes.SHA256())


def public_forms(key, jwk):
    """Those that both algorithms have, as files, environment variables and issuers give them."""
    pem, signed = public(key).decode(), certificate(key)
    numbers = {name: base64url_decode(jwk[name]) for name in "xyne" if name in jwk}
    return {
        "pem": public(key),
        "pem with carriage returns": pem.replace("\n", "\r\n"),
        "indented pem": pem.replace("\n", "\n    "),
        "pem on one line": pem.replace("\n", ""),
        "pem with spaces for line breaks": pem.replace("\n", " "),
        "pem with escaped line breaks": pem.replace("\n", "\\n"),
        "pem in utf-16": pem.encode("utf-16"),
        "der": public(key, DER),
        "der in base64": base64.b64encode(public(key, DER)).decode(),
        "jwk": jwk,
        "jwk text": json.dumps(jwk),
        "jwk text after a byte-order mark": json.dumps(jwk).encode("utf-8-sig"),
        "jwk with nulls": jwk | {"oth": None, "d": None},
        "jwk with empty members": jwk | {"oth": [], "d": ""},
        "jwk with sign bytes": jwk | {name: base64url_encode(b"\0" + each).decode() for name, each in numbers.items()},
        "jwk in standard base64": jwk | {name: base64.b64encode(each).decode() for name, each in numbers.items()},
        "object": key.public_key(),
        "certificate object": signed,
        "certificate pem": signed.public_bytes(PEM),
        "certificate der": signed.public_bytes(DER),
        "chain": signed.public_bytes(PEM) + certificate(EC[1]).public_bytes(PEM),
    }


def private_forms(key, jwk):
    return {
        "private pem": private(key),
        "private der": private(key, DER),
        "private traditional pem": private(key, PEM, TRADITIONAL),
        "private traditional der": private(key, DER, TRADITIONAL),
        "private pem after its certificate": certificate(key).public_bytes(PEM) + private(key),
        "private pem in a bytearray": bytearray(private(key)),
        "private jwk": jwk,
        "private object": key,
    }


P256_PUBLIC = public_forms(EC[0], EC_JWK) | {
    "point": point(EC[0]),
    "compressed point": public(EC[0], Encoding.X962, PublicFormat.CompressedPoint),
}
P256_PRIVATE = private_forms(EC[0], ECAlgorithm.to_jwk(EC[0], True)) | {
    "private pem after parameters": EC_PARAMETERS + private(EC[0], PEM, TRADITIONAL),
}
RSA_PUBLIC = public_forms(RSA[0], RSA_PUBLIC_JWK) | {
    "pkcs1 pem": public(RSA[0], PEM, PublicFormat.PKCS1),
    "pkcs1 der": public(RSA[0], DER, PublicFormat.PKCS1),
}
RSA_PRIVATE = private_forms(RSA[0], RSA_JWK) | {"private jwk without factors": RSA_PUBLIC_JWK | {"d": RSA_JWK["d"]}}
OTHER_RSA_JWK = RSAAlgorithm.to_jwk(rsa.generate_private_key(65537, 1024), True)


def is_among(data, forms):
    return any(data is form for form in forms.values())


def each_of(cases):
    return pytest.mark.parametrize("data", cases.values(), ids=cases)


@each_of(P256_PUBLIC | P256_PRIVATE)
def test_p256_key_is_read(data):
    key = convoy.P256Key(data)
    assert (key.point, key.is_private) == (point(EC[0]), is_among(data, P256_PRIVATE))
    assert convoy.p256_verify([key, data], [b""] * 2, [ecdsa(EC[0], b"")] * 2) == [True, True]
    signatures = convoy.p256_sign([key, data], [b""] * 2)
    if key.is_private:
        assert convoy.p256_verify(point(EC[0]), [b""] * 2, signatures)
    else:
        assert {signatures.reason(0), signatures.reason(1)} == {"the key is public, and a private key is needed"}


@each_of(RSA_PUBLIC | RSA_PRIVATE)
def test_rsa_key_is_read(data):
    key, is_private = convoy.RsaKey(data), is_among(data, RSA_PRIVATE)
    assert (key.bits, key.is_private) == (1024, is_private)
    assert convoy.rsa_verify([key, data], [b""] * 2, [RSA_SIGNATURE] * 2) == [True, True]
    signatures = convoy.rsa_sign(data, [b""])
    assert signatures == [RSA_SIGNATURE if is_private else None]
    assert signatures.reason(0) == (None if is_private else "the key is public, and a private key is needed")


@pytest.mark.parametrize("form", [(PEM, PrivateFormat.PKCS8), (DER, PrivateFormat.PKCS8), (PEM, TRADITIONAL)])
@pytest.mark.parametrize(("key_type", "key"), [(convoy.RsaKey, RSA[0]), (convoy.P256Key, EC[0])])
def test_encrypted_key_needs_its_password(form, key_type, key):
    data = private(key, *form, BestAvailableEncryption(b"sesame"))
    assert key_type(data, password="sesame").is_private
    for password, reason in ((None, "encrypted, and needs its password"), (b"barley", "the password is wrong")):
        with pytest.raises(ValueError, match=reason):
            key_type(data, password=password)


@each_of(
    {
        "empty": (b"", "the key is empty"),
        "infinity": (b"\0", "not a P-256 key"),
        "another curve": (public(ec.derive_private_key(7, ec.SECP256K1())), "not a P-256 key, but secp256k1"),
        "rsa": (public(RSA[0]), "not a P-256 key, but RSA"),
        "certificate of rsa": (RSA_PUBLIC["certificate pem"], "the certificate's key is not a P-256 key, but RSA"),
        "object of rsa": (RSA[0].public_key(), "not a P-256 key: its 'kty' is 'RSA'"),
        "object of ed25519": (ed25519.Ed25519PrivateKey.generate().public_key(), "but Ed25519"),
        "openssh": (public(EC[0], Encoding.OpenSSH, PublicFormat.OpenSSH), "OpenSSH's format"),
        "parameters": (EC_PARAMETERS, "holds 'EC PARAMETERS', and no key"),
        "cut short": (public(EC[0])[:-30], "has no END line"),
        "scalar of another key": (EC_JWK | {"d": "AQ"}, "does not belong to its public point"),
        "scalar of 0": (EC_JWK | {"d": "AA"}, "private scalar is 0"),
        "bare scalar": (bytes(31) + b"\1", "not a P-256 key"),
        "more after the der": (public(EC[0], DER) + b"\0", "not a P-256 key"),
        "two keys": (public(EC[0]) + public(EC[1]), "more than one key"),
        "off the curve": (EC_JWK | {"y": EC_JWK["x"]}, "not a point on P-256"),
        "jwk of another curve": (EC_JWK | {"crv": "P-384"}, "its 'crv' is 'P-384'"),
        "whole jwks": ({"keys": [EC_JWK]}, "Give one of its 'keys'"),
        "not base64url": (EC_JWK | {"x": "a*b!"}, "'x' is not base64url"),
        "long coordinate": (EC_JWK | {"x": "AQ" + "A" * 42}, "must have 32 bytes each"),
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
        "three primes": (RSA_JWK | {"oth": [{}]}, "more than two primes"),
        "huge d": (RSA_PUBLIC_JWK | {"d": to_base64url_uint(2**200_000 + 1).decode()}, "larger than its modulus"),
        "d of another key": (RSA_PUBLIC_JWK | {"d": "AQAB"}, "private exponent does not belong"),
        "d of another key, with factors": (RSA_JWK | {"d": "AQAB"}, "private exponent does not belong"),
        "prime of another key": (RSA_JWK | {"p": OTHER_RSA_JWK["p"]}, "not the factors of its modulus"),
        "dq of another key": (RSA_JWK | {"dq": OTHER_RSA_JWK["dq"]}, "CRT exponent"),
        "qi of another key": (RSA_JWK | {"qi": OTHER_RSA_JWK["qi"]}, "CRT coefficient"),
        "some factors": (RSA_JWK | {"qi": None}, "'qi' is missing"),
    }
)
def test_bad_rsa_key_is_refused_with_its_reason(data):
    key, reason = data
    with pytest.raises(ValueError, match=reason):
        convoy.RsaKey(key)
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


@pytest.fixture
def parsed(monkeypatch):
    """Gets an entry each time that a key is parsed. The caches start empty."""
    entries = []
    for key_type, reader in ((convoy.P256Key, _key_lists.P256_KEYS), (convoy.RsaKey, _key_lists.RSA_KEYS)):
        monkeypatch.setattr(key_type, "_read", lambda *given, read=key_type._read: entries.append(1) or read(*given))
        monkeypatch.setattr(reader, "_cache", _key_cache.KeyCache())
    return entries


@pytest.mark.parametrize(("verify", "forms"), [(convoy.p256_verify, P256_PUBLIC), (convoy.rsa_verify, RSA_PUBLIC)])
@pytest.mark.parametrize("form", ["pem", "der", "jwk", "object", "certificate object", "certificate pem"])
def test_public_key_is_parsed_once(parsed, verify, forms, form):
    for _ in range(2):
        verify([dict(forms[form]) if form == "jwk" else forms[form] for _ in range(3)], [b""] * 3, [b""] * 3)
    assert len(parsed) == 1


def test_private_key_that_can_change_is_parsed_once_a_call(parsed):
    for _ in range(2):
        assert convoy.rsa_sign([dict(RSA_JWK) for _ in range(3)], [b""] * 3)
    assert len(parsed) == 2


@pytest.mark.parametrize(
    "make", [lambda: private(RSA[0]), lambda: RSAAlgorithm.from_jwk(RSA_JWK)], ids=["pem", "object"]
)
def test_private_key_stays_parsed_only_while_the_program_holds_it(parsed, make):
    key = make()
    for _ in range(2):
        assert convoy.rsa_sign(key, [b""])
        gc.collect()
    handle, _ = _key_lists.RSA_KEYS.read(key)
    assert len(parsed) == 1
    held = sys.getrefcount(handle)
    del key
    gc.collect()
    assert sys.getrefcount(handle) == held - 1


def test_caches_of_keys_are_bounded(monkeypatch):
    monkeypatch.setattr(_key_cache, "MOST_KEYS", 4)
    keys = [form(EC[0]) + b" " * count for form in (public, private) for count in range(10)]
    assert convoy.p256_verify(keys, [b""] * 20, [ecdsa(EC[0], b"")] * 20)
    assert 0 < len(_key_lists.P256_KEYS._cache._public_keys) <= 4 and 0 < len(_key_cache.private_keys) <= 4


def test_pickle_of_a_p256_key_has_only_the_public_half():
    copied = pickle.loads(pickle.dumps(convoy.P256Key(EC[0])))
    assert (copied.point, copied.is_private) == (point(EC[0]), False)


def test_key_that_was_changed_is_read_again():
    jwk, signature = dict(EC_JWK), ecdsa(EC[0], b"")
    assert convoy.p256_verify([jwk], [b""], [signature]) == [True]
    jwk.update(ECAlgorithm.to_jwk(EC[1].public_key(), True))
    assert convoy.p256_verify([jwk], [b""], [signature]) == [False]
