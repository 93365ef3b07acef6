"""ESTATE authenticated encryption. Keys, nonces and tags have 16 bytes each."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from convoy import _library
from convoy._arguments import BytesLike, choice, snapshots
from convoy._results import Results, outputs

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
    code = choice("variant", variant, VARIANTS)
    return outputs(*_library.estate_seal(code, *arguments(keys, aad, nonces=nonces, messages=messages)), {})


def estate_open(
    variant: Variant,
    keys: BytesLike | Iterable[BytesLike],
    nonces: Iterable[BytesLike],
    sealed: Iterable[BytesLike],
    aad: Iterable[BytesLike] | None = None,
) -> Results[bytes | None]:
    """Opens what `estate_seal` made. A message that is not genuine gives None."""
    code = choice("variant", variant, VARIANTS)
    return outputs(*_library.estate_open(code, *arguments(keys, aad, nonces=nonces, sealed=sealed)), {})


def arguments(keys: object, aad: object, **sequences: object) -> list[tuple[object, ...]]:
    """The keys, the other sequences and the associated data, each with a value for every item."""
    if aad is not None:
        sequences["aad"] = aad
    if not isinstance(keys, BytesLike):
        taken = snapshots(keys=keys, **sequences)
    elif (size := memoryview(keys).nbytes) == KEY_SIZE:
        taken = snapshots(**sequences)
        taken.insert(0, (keys,) * len(taken[0]))
    else:
        raise ValueError(f"an ESTATE key must have {KEY_SIZE} bytes, not {size}")
    return taken if aad is not None else [*taken, (b"",) * len(taken[0])]
