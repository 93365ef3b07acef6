"""What a call takes, and how it refuses the rest."""

import array

import convoy
import pytest
from convoy import estate_open, estate_seal, p256_verify, rsa_decrypt, rsa_encrypt, rsa_sign, rsa_verify
from samples import EC, ESTATE, RSA, ecdsa, point, private

POINT, KEY, BLOCK = point(EC[0]), convoy.RsaKey(private(RSA[0])), bytes(16)


def test_any_buffer_and_any_iterable_will_do():
    messages = [bytearray(b"abc"), memoryview(b"a-b-c")[::2], array.array("B", b"abc")]
    keys = (kind(POINT) for kind in (bytes, bytearray, memoryview))
    assert p256_verify(keys, messages, iter([bytearray(ecdsa(EC[0], b"abc"))] * 3)) == [True] * 3


def test_no_items_give_no_results():
    assert (
        p256_verify([], [], []) == rsa_verify([], [], []) == rsa_sign(KEY, []) == estate_open(ESTATE, [], [], []) == []
    )


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: p256_verify([POINT], b"m", [b""]), "messages must be a sequence of items, such as a list, not bytes"),
        (lambda: p256_verify([POINT], {b""}, [b""]), "messages must be a sequence .* not set"),
        (lambda: p256_verify(KEY, [], []), "keys must be a sequence or one P256Key, .* not RsaKey"),
        (lambda: p256_verify(POINT, [b"", "text"], [b""] * 2), r"messages\[1\] must be bytes-like, not str"),
        (lambda: p256_verify(POINT, [b""], [64]), r"signatures\[0\] must be bytes-like, not int"),
        (lambda: p256_verify([POINT, None], [b""] * 2, [b""] * 2), r"keys\[1\] must be P256Key, .* not NoneType"),
        (lambda: p256_verify([KEY], [b""], [b""]), r"keys\[0\] must be P256Key, .* not RsaKey"),
        (lambda: p256_verify([], [], [], prehashed="no"), "prehashed must be bool, not str"),
        (lambda: rsa_sign(KEY, [], hash=None), "hash must be str, not NoneType"),
        (lambda: rsa_decrypt(KEY, [None]), r"ciphertexts\[0\] must be bytes-like"),
        (lambda: rsa_encrypt(KEY, [], label="text"), "label must be bytes-like, not str"),
        (lambda: estate_seal(ESTATE, BLOCK, [BLOCK], [b""], [None]), r"aad\[0\] must be bytes-like"),
        (lambda: convoy.P256Key(7), "a key's data must be str, bytes-like, a JWK .* not int"),
    ],
)
def test_wrong_type_is_named(call, text):
    with pytest.raises(TypeError, match=text):
        call()


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: p256_verify([POINT], [b""] * 2, [b""]), "keys has 1, messages has 2, signatures has 1"),
        (lambda: estate_seal(ESTATE, BLOCK, [BLOCK], [b""], []), "nonces has 1, messages has 1, aad has 0"),
        (lambda: p256_verify([], [], [], format="jws"), "format must be 'der' or 'raw', not 'jws'"),
        (lambda: p256_verify("nonsense", [b""], [b""]), "not a P-256 key"),
        (lambda: estate_seal(ESTATE, b"short", [], []), "must have 16 bytes, not 5"),
        (lambda: estate_seal("AES", [], [], []), "variant must be 'ESTATE-TWEAES-128' or"),
        (lambda: rsa_sign(KEY, [], hash="SHA257"), "no hash named 'SHA257'"),
        (lambda: rsa_sign(KEY, [], hash="NULL"), "no hash named 'NULL'"),
        (lambda: rsa_sign(KEY, [], hash="SHA256\0"), "no hash named 'SHA256"),
        (lambda: rsa_sign(KEY, [], padding="oaep"), "padding must be 'pkcs1' or 'pss'"),
        (lambda: rsa_sign(KEY, [], salt_size=20), "only padding='pss' takes"),
        (lambda: rsa_sign(KEY, [], padding="pss", salt_size=-2), "salt_size must be from 0"),
        (lambda: rsa_encrypt(KEY, [], padding="pkcs1", label=b"label"), "only padding='oaep' takes"),
    ],
)
def test_wrong_value_is_named(call, text):
    with pytest.raises(ValueError, match=text):
        call()
