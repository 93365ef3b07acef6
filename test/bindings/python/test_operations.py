"""Each operation agrees with `cryptography`, or with the released samples, on the route that the environment names."""

import hashlib
import json
from pathlib import Path

import convoy
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, utils
from samples import EC, ESTATE, RSA, counted, ecdsa, point, private, public, statuses

MESSAGES = [b"", b"a message", bytes(1000)]
SIGNATURES = [ecdsa(key, message) for key, message in zip(EC, MESSAGES, strict=True)]
POINTS = [point(key) for key in EC]
SECRET, PUBLIC = convoy.RsaKey(private(RSA[0])), convoy.RsaKey(public(RSA[0]))


def test_p256_accepts_only_the_right_key_and_message():
    with counted("ecdsa_verify", 9):
        results = convoy.p256_verify(POINTS * 2 + POINTS[::-1], MESSAGES + MESSAGES[::-1] + MESSAGES, SIGNATURES * 3)
    assert results == [True] * 3 + [False, True, False] * 2


def test_p256_takes_raw_signatures_and_digests():
    raw = [b"".join(half.to_bytes(32, "big") for half in utils.decode_dss_signature(der)) for der in SIGNATURES]
    digests = [hashlib.sha256(message).digest() for message in MESSAGES]
    with counted("ecdsa_verify", 6):
        assert all(convoy.p256_verify(POINTS, digests, raw, prehashed=True, format="raw"))
        assert not any(convoy.p256_verify(POINTS, digests, raw, format="raw"))
    assert statuses(convoy.p256_verify(POINTS, MESSAGES, raw)) == ["MALFORMED"] * 3


def test_bad_p256_item_fails_alone():
    key, signature = POINTS[0], SIGNATURES[0]
    keys = [key, key, b"\4" + bytes(64), "nonsense", key, key]
    results = convoy.p256_verify(keys, [b""] * 6, [signature, b"", signature, signature, SIGNATURES[1], signature])
    assert statuses(results) == ["OK", "MALFORMED", "BAD_KEY", "BAD_KEY", "BAD_SIGNATURE", "OK"]


def test_p256_signatures_pass_cryptographys_check_and_never_repeat():
    with counted("ecdsa_sign", 30):
        signatures = convoy.p256_sign(EC * 10, MESSAGES * 10)
    for key, message, signature in zip(EC * 10, MESSAGES * 10, signatures, strict=True):
        key.public_key().verify(signature, message, ec.ECDSA(hashes.SHA256()))
    assert len(set(signatures)) == 30


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_p256_signs_digests_in_raw_form_with_a_bare_scalar(kind):
    scalar, digest = kind(EC[0].private_numbers().private_value.to_bytes(32, "big")), hashlib.sha256(b"signed").digest()
    with counted("ecdsa_sign", 2):
        signatures = [convoy.p256_sign(keys, [digest], prehashed=True, format="raw")[0] for keys in (scalar, [scalar])]
    assert convoy.p256_verify(POINTS[0], [b"signed"] * 2, signatures, format="raw")


def test_bad_p256_signing_key_fails_alone():
    results = convoy.p256_sign([bytes(32), b"\xff" * 32, POINTS[0], "nonsense", RSA[0], EC[0]], [b""] * 6)
    assert statuses(results) == ["BAD_KEY"] * 5 + ["OK"] and results[:5] == [None] * 5


@pytest.mark.parametrize(
    ("options", "theirs", "digest"),
    [
        ({}, padding.PKCS1v15(), hashes.SHA256()),
        ({"padding": "pss", "hash": "sha384"}, padding.PSS(padding.MGF1(hashes.SHA384()), 48), hashes.SHA384()),
        (
            {"padding": "pss", "mgf1_hash": "SHA1", "salt_size": 7},
            padding.PSS(padding.MGF1(hashes.SHA1()), 7),
            hashes.SHA256(),
        ),
    ],
)
def test_rsa_signatures_pass_both_ways(options, theirs, digest):
    with counted("rsa_private", 1):
        (ours,) = convoy.rsa_sign(SECRET, [b"signed"], **options)
    RSA[0].public_key().verify(ours, b"signed", theirs, digest)
    signature = RSA[0].sign(b"signed", theirs, digest)
    with counted("rsa_public", 2):
        assert convoy.rsa_verify(PUBLIC, [b"signed", b"forged"], [signature] * 2, **options) == [True, False]


def test_rsa_takes_digests_and_any_salt():
    digest = hashlib.sha256(b"signed").digest()
    results = convoy.rsa_sign(SECRET, [digest, digest[1:]], padding="pss", salt_size="max", prehashed=True)
    assert statuses(results) == ["OK", "BAD_ARGUMENT"]
    assert convoy.rsa_verify(PUBLIC, [digest], results[:1], padding="pss", salt_size="auto", prehashed=True)
    assert convoy.rsa_verify(PUBLIC, [b"signed"], results[:1], padding="pss") == [False]


def test_rsa_ciphertexts_pass_both_ways():
    oaep = padding.OAEP(padding.MGF1(hashes.SHA1()), hashes.SHA256(), b"label")
    options = {"mgf1_hash": "SHA1", "label": bytearray(b"label")}
    with counted("rsa_public", 1):
        (ours,) = convoy.rsa_encrypt(PUBLIC, [b"secret"], **options)
    assert RSA[0].decrypt(ours, oaep) == b"secret"
    with counted("rsa_private", 2):
        results = convoy.rsa_decrypt(
            SECRET, [RSA[0].public_key().encrypt(b"secret", oaep), bytes(127) + b"\2"], **options
        )
    assert results == [b"secret", None] and statuses(results) == ["OK", "DECRYPTION_FAILED"]


def test_rsa_encrypts_with_pkcs1_padding():
    ciphertexts = convoy.rsa_encrypt(PUBLIC, [b"secret"], padding="pkcs1")
    assert RSA[0].decrypt(ciphertexts[0], padding.PKCS1v15()) == b"secret"
    assert convoy.rsa_decrypt(SECRET, ciphertexts, padding="pkcs1") == [b"secret"]


def test_bad_rsa_item_fails_alone():
    signatures = convoy.rsa_sign([PUBLIC, b"nonsense", SECRET], [b""] * 3)
    assert statuses(signatures) == ["BAD_KEY", "BAD_KEY", "OK"]
    results = convoy.rsa_verify([public(EC[0]), PUBLIC, PUBLIC], [b""] * 3, [signatures[2], b"short", signatures[2]])
    assert statuses(results) == ["BAD_KEY", "MALFORMED", "OK"]
    assert statuses(convoy.rsa_encrypt(PUBLIC, [bytes(63), bytes(62)])) == ["BAD_ARGUMENT", "OK"]


@pytest.mark.parametrize(("index", "variant"), [*enumerate(["ESTATE-TWEAES-128", "SESTATE-TWEAES-128-6", ESTATE])])
def test_estate_gives_the_released_answers(index, variant):
    sample = json.loads((Path(__file__).parents[2] / "released/samples.json").read_text())["estate"]
    key, nonce = bytes.fromhex(sample["key"]), bytes.fromhex(sample["nonce"])
    message, aad = sample["plaintext"].encode(), sample["aad"].encode()
    sealed = bytes.fromhex(sample["sealed"][index]["ciphertext"] + sample["sealed"][index]["tag"])
    with counted("estate", 3):
        assert convoy.estate_seal(variant, [key], [nonce], [message], [aad]) == [sealed]
        assert convoy.estate_open(variant, key, [nonce] * 2, [sealed] * 2, [aad, b""]) == [message, None]


def test_bad_estate_item_fails_alone():
    block = bytes(16)
    (sealed,) = convoy.estate_seal(ESTATE, block, [block], [b"x"])
    keys, nonces = [block[1:], block, block, block, block], [block, block + b"!", block, block, block]
    results = convoy.estate_open(ESTATE, keys, nonces, [sealed, sealed, sealed[:15], sealed[1:], sealed])
    assert statuses(results) == ["BAD_KEY", "BAD_ARGUMENT", "MALFORMED", "DECRYPTION_FAILED", "OK"]
    assert results == [None] * 4 + [b"x"]
