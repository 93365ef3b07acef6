"""Keeps what was made of a key from one call to the next, without keeping a private key alive."""

import gc
import sys
from collections.abc import Hashable, Mapping
from typing import Any, Generic, TypeVar

from convoy._key_formats import Jwk, WipedBytes

Made = TypeVar("Made")

MOST_KEYS = 4096  # Public ones in each cache, and private ones in all.
MOST_BYTES = 8192  # Of one key's data.
FEW_KEYS = 64  # Looking at so many adds little to the smallest garbage collection.
DATA_TYPES = frozenset((str, bytes, WipedBytes, Jwk))

# By the id of a private key's source: the source, and what each cache made of it. While the source is held here, no
# other object can have its id.
private_keys: dict[int, tuple[object, dict["KeyCache[Any]", Any]]] = {}


def drop_abandoned_keys(phase: str, collection: Mapping[str, int]) -> None:
    """Weak references would be simpler, but neither strings nor `cryptography`'s keys have them."""
    if private_keys and phase == "stop" and (len(private_keys) <= FEW_KEYS or collection["generation"] == 2):
        for name, entry in private_keys.copy().items():
            if sys.getrefcount(entry[0]) <= 2:  # The entry's reference, and the argument.
                private_keys.pop(name, None)


def name_of(source: object) -> Hashable:
    """Data goes by its value, and an object by its id. The type keeps a str from being compared with bytes."""
    return (type(source), source) if type(source) in DATA_TYPES else id(source)


def size_of(source: object) -> int:
    if isinstance(source, Jwk):
        return sum(len(value) for _, value in source)
    return len(source) if isinstance(source, str | bytes | bytearray) else 0


class KeyCache(Generic[Made]):
    """A source must be something that cannot change.

    A private key is found only by the very object that it came from, and a garbage collection drops it once the program
    no longer holds that object. No lock guards the cache, since a fork could come while one is held. Each step on a
    dict is atomic.
    """

    def __init__(self) -> None:
        self._public_keys: dict[Hashable, tuple[object, Made]] = {}

    def find(self, source: object) -> Made | None:
        if private := private_keys.get(id(source)):
            return private[1].get(self)
        public = self._public_keys.get(name_of(source))
        return public[1] if public else None

    def keep(self, source: object, made: Made, is_private: bool) -> None:
        if size_of(source) > MOST_BYTES:
            return
        if len(keys := private_keys if is_private else self._public_keys) >= MOST_KEYS:
            keys.clear()
        if not is_private:
            self._public_keys[name_of(source)] = (source, made)
            return
        if drop_abandoned_keys not in gc.callbacks:
            gc.callbacks.append(drop_abandoned_keys)
        private_keys.setdefault(id(source), (source, {}))[1][self] = made
