"""Checks the shape of a call's arguments."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias, TypeVar

BytesLike: TypeAlias = bytes | bytearray | memoryview
Value = TypeVar("Value")


def snapshots(**sequences: object) -> list[tuple[object, ...]]:
    """Each sequence as a tuple, which no other thread can change. They must have one length."""
    taken = {}
    for name, sequence in sequences.items():
        if isinstance(sequence, str | BytesLike | Mapping | set | frozenset) or not isinstance(sequence, Iterable):
            raise TypeError(f"{name} must be a sequence of items, such as a list, not {type(sequence).__name__}")
        taken[name] = tuple(sequence)
    if len(set(map(len, taken.values()))) > 1:
        lengths = ", ".join(f"{name} has {len(items)}" for name, items in taken.items())
        raise ValueError(f"the sequences must have the same length, but {lengths}")
    return list(taken.values())


def of_type(name: str, value: object, wanted: type[Value]) -> Value:
    if not isinstance(value, wanted):
        raise TypeError(f"{name} must be {wanted.__name__}, not {type(value).__name__}")
    return value


def choice(name: str, value: object, choices: Mapping[str, Value]) -> Value:
    chosen = of_type(name, value, str)
    if chosen not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {chosen!r}")
    return choices[chosen]
