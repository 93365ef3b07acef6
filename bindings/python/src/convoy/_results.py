"""What a call gives back: a value and a status for each item."""

import enum
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias, TypeVar, overload

from convoy import _library

Value = TypeVar("Value", covariant=True)
KeyFaults: TypeAlias = Mapping[int, str]  # Why a key could not be read, by its index.
Answer: TypeAlias = tuple[tuple[bytes | None, ...], bytes]  # The native code's outputs, and their statuses.

NO_FAULTS: KeyFaults = {}


class Status(enum.Enum):
    """How an item ended. Only OK is true."""

    OK = 1
    BAD_SIGNATURE = 2  # Well formed, and not valid.
    MALFORMED = 3  # A signature or ciphertext of the wrong length or encoding.
    BAD_KEY = 4
    BAD_ARGUMENT = 5  # A digest, salt, plaintext or nonce of the wrong length.
    DECRYPTION_FAILED = 7
    INTERNAL_ERROR = 9

    @classmethod
    def _missing_(cls, value: object) -> "Status":
        """A later library, loaded by the host's configuration, may have more."""
        return cls.INTERNAL_ERROR

    def __bool__(self) -> bool:
        return self is Status.OK


class Results(Sequence[Value]):
    """A value for each item: True or False from a verification, and otherwise bytes, or None for a failure.

    An item is true exactly if it succeeded, even if it is an empty plaintext. The whole is true only if it has items
    and they all succeeded, so a forgotten `all` lets no forgery through.
    """

    __slots__ = ("_key_faults", "_statuses", "_values")

    def __init__(self, values: tuple[Value, ...], statuses: bytes, key_faults: KeyFaults) -> None:
        self._values = values
        self._statuses = statuses
        self._key_faults = key_faults

    def status(self, index: int) -> Status:
        return Status(self._statuses[operator.index(index)])

    def reason(self, index: int) -> str | None:
        """Why an item failed, in English, or None if it did not."""
        status = self.status(index)
        if status is Status.OK:
            return None
        if status is Status.BAD_KEY and (fault := self._key_faults.get(index % len(self))):
            return fault
        if status is Status.BAD_ARGUMENT:
            return "the digest, salt, plaintext or nonce has the wrong length"
        return _library.status_text(self._statuses[index])

    @overload
    def __getitem__(self, index: int) -> Value: ...
    @overload
    def __getitem__(self, index: slice) -> "Results[Value]": ...
    def __getitem__(self, index: int | slice) -> "Value | Results[Value]":
        if not isinstance(index, slice):
            return self._values[index]
        places = enumerate(range(len(self))[index])
        key_faults = {new: self._key_faults[old] for new, old in places if old in self._key_faults}
        return Results(self._values[index], self._statuses[index], key_faults)

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[Value]:
        return iter(self._values)

    def __bool__(self) -> bool:
        return 0 < self._statuses.count(_OK) == len(self._statuses)

    def __eq__(self, other: object) -> bool:
        return self._values == tuple(other) if isinstance(other, Results | list | tuple) else NotImplemented

    def __repr__(self) -> str:
        """Without the values, which may be secret."""
        return f"<Results: {self._statuses.count(_OK)} of {len(self)} succeeded>"


class _EmptySuccess(bytes):
    """Equal to b"", but true."""

    def __bool__(self) -> bool:
        return True


_OK = Status.OK.value


def outputs(answer: Answer, key_faults: KeyFaults) -> Results[bytes | None]:
    values, statuses = answer
    if b"" in values:
        values = tuple(_EmptySuccess() if value == b"" else value for value in values)
    return Results(values, statuses, key_faults)
