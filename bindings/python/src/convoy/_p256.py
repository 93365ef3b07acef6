"""ECDSA verification over P-256."""

from collections.abc import Iterable
from typing import Literal

from convoy import _library
from convoy._arguments import BytesLike, choice, of_type
from convoy._key_formats import KeyData
from convoy._key_lists import P256_KEYS
from convoy._keys import P256Key
from convoy._results import Results, verdicts


def p256_verify(
    keys: P256Key | KeyData | Iterable[P256Key | KeyData],
    messages: Iterable[BytesLike],
    signatures: Iterable[BytesLike],
    *,
    prehashed: bool = False,
    format: Literal["der", "raw"] = "der",
) -> Results[bool]:
    """Verifies each signature on its message, under its key or under one key for all.

    Messages are hashed with SHA-256. With `prehashed` they are digests, of which the first 32 bytes count. A "raw"
    signature is r and then s, 32 bytes each, as in ES256.
    """
    is_der = choice("format", format, {"der": True, "raw": False})
    of_type("prehashed", prehashed, bool)
    points, key_faults, (inputs, proofs) = P256_KEYS.batch(keys, messages=messages, signatures=signatures)
    return verdicts(_library.p256_verify(points, inputs, proofs, prehashed, is_der), key_faults)
