"""ECDSA over P-256. Each function takes a key for each item, or one key for all."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from convoy import _library
from convoy._arguments import BytesLike, choice, of_type, snapshot
from convoy._key_formats import KeyData
from convoy._key_lists import P256_KEYS, P256_SIGNING_KEYS, private_outputs
from convoy._keys import P256Key
from convoy._results import Results

Keys: TypeAlias = P256Key | KeyData | Iterable[P256Key | KeyData]

IS_DER = {"der": True, "raw": False}


def p256_sign(
    keys: Keys, messages: Iterable[BytesLike], *, prehashed: bool = False, format: Literal["der", "raw"] = "der"
) -> Results[bytes | None]:
    """Signs each message, with the options of `p256_verify`. A key may also be its scalar, in 32 big-endian bytes."""
    is_der = choice("format", format, IS_DER)
    of_type("prehashed", prehashed, bool)
    handles, key_faults = P256_SIGNING_KEYS.read(keys)
    inputs = snapshot("messages", messages)
    return private_outputs(_library.p256_sign(handles, inputs, prehashed, is_der), handles, key_faults)


def p256_verify(
    keys: Keys,
    messages: Iterable[BytesLike],
    signatures: Iterable[BytesLike],
    *,
    prehashed: bool = False,
    format: Literal["der", "raw"] = "der",
) -> Results[bool]:
    """Verifies each signature on its message.

    Messages are hashed with SHA-256. With `prehashed` they are digests, of which the first 32 bytes count. A "raw"
    signature is r and then s, 32 bytes each, as in ES256.
    """
    is_der = choice("format", format, IS_DER)
    of_type("prehashed", prehashed, bool)
    handles, key_faults = P256_KEYS.read(keys)
    inputs, proofs = snapshot("messages", messages), snapshot("signatures", signatures)
    values, statuses = _library.p256_verify(handles, inputs, proofs, prehashed, is_der)
    return Results(values, statuses, key_faults)
