"""ESTATE authenticated encryption. Keys, nonces and tags have 16 bytes each."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from convoy import _library
from convoy._arguments import BytesLike, choice, snapshot
from convoy._results import NO_FAULTS, Results, outputs

Variant: TypeAlias = Literal["ESTATE-TWEAES-128", "SESTATE-TWEAES-128-6", "ESTATE-TWEGIFT-128"]

# As in convoy/estate.h.
VARIANTS = {"ESTATE-TWEAES-128": 0, "SESTATE-TWEAES-128-6": 1, "ESTATE-TWEGIFT-128": 2}
KEY_SIZE = 16


def estate_seal(
    variant: Variant,
    keys: BytesLike | Iterable[BytesLike],
    nonces: Iterable[BytesLike],
    messages: Iterable[BytesLike],
    aad: Iterable[BytesLike] | None = None,
) -> Results[bytes | None]:
    """Seals each message with its associated data, under its key or one key for all, as the ciphertext and the tag.

    A key must serve one variant only, and no other use of AES.
    """
    return run(_library.estate_seal, variant, keys, nonces, snapshot("messages", messages), aad)


def estate_open(
    variant: Variant,
    keys: BytesLike | Iterable[BytesLike],
    nonces: Iterable[BytesLike],
    sealed: Iterable[BytesLike],
    aad: Iterable[BytesLike] | None = None,
) -> Results[bytes | None]:
    """Opens what `estate_seal` made. A message that is not genuine gives None."""
    return run(_library.estate_open, variant, keys, nonces, snapshot("sealed", sealed), aad)


def run(
    function: "_library._Estate", variant: str, keys: object, nonces: object, inputs: tuple[object, ...], aad: object
) -> Results[bytes | None]:
    code = choice("variant", variant, VARIANTS)
    if not isinstance(keys, BytesLike):
        keys = snapshot("keys", keys)
    elif (size := memoryview(keys).nbytes) != KEY_SIZE:
        raise ValueError(f"an ESTATE key must have {KEY_SIZE} bytes, not {size}")
    aad = b"" if aad is None else snapshot("aad", aad)
    return outputs(function(code, keys, snapshot("nonces", nonces), inputs, aad), NO_FAULTS)
