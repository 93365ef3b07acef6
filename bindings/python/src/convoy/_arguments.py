"""Checks the shape of a call's arguments. The native code checks their items, and that their lengths agree."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias, TypeVar

BytesLike: TypeAlias = bytes | bytearray | memoryview
Value = TypeVar("Value")

NOT_SEQUENCES = (str, bytes, bytearray, memoryview, Mapping, set, frozenset)


def snapshot(name: str, sequence: object) -> tuple[object, ...]:
    """The sequence as a tuple, which no other thread can change."""
    if type(sequence) is list or type(sequence) is tuple:  # Asking an abstract class costs a tenth of a whole call.
        return tuple(sequence)
    if isinstance(sequence, NOT_SEQUENCES) or not isinstance(sequence, Iterable):
        raise TypeError(f"{name} must be a sequence of items, such as a list, not {type(sequence).__name__}")
    return tuple(sequence)


def of_type(name: str, value: object, wanted: type[Value]) -> Value:
    if not isinstance(value, wanted):
        raise TypeError(f"{name} must be {wanted.__name__}, not {type(value).__name__}")
    return value


def choice(name: str, value: object, choices: Mapping[str, Value]) -> Value:
    if isinstance(value, str) and value in choices:
        return choices[value]
    raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {of_type(name, value, str)!r}")
