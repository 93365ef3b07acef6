"""Turns a call's keys into the handles that the native code takes, and parses each distinct key once."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import ClassVar, NamedTuple

from convoy import _key_formats as formats
from convoy._arguments import BytesLike, snapshots
from convoy._key_formats import Frozen, KeyData
from convoy._keys import P256Key, RsaKey, parse_p256, parse_rsa

MOST_CACHED_KEYS = 4096
MOST_CACHED_BYTES = 4096  # Of one key's data.
RAW_KEY_TYPES = (str, bytes, bytearray, memoryview, Mapping)


class Batch(NamedTuple):
    keys: tuple[object, ...]
    key_faults: dict[int, str]  # Why a key could not be parsed, by its index.
    sequences: list[tuple[object, ...]]


class KeyReader(ABC):
    """Reads keys of one algorithm. It keeps public keys from call to call, and never a private one."""

    key_type: ClassVar[type]
    no_handle: ClassVar[object]  # What the native code refuses as a bad key.

    def __init__(self) -> None:
        # No lock guards it, since a fork could come while one is held. Each step on a dict is atomic.
        self._cache: dict[Frozen, object] = {}
        self._forms = f"{self.key_type.__name__}, str, bytes-like or a JWK as a dict"

    @abstractmethod
    def ready_handle(self, key: object) -> object | None:
        """The handle of a key that needs no parsing."""

    @abstractmethod
    def parse(self, data: Frozen) -> tuple[object, bool]:
        """The handle, and whether the data is known to hold no secret."""

    def batch(self, keys: object, **sequences: Iterable[BytesLike]) -> Batch:
        """`keys` has a key for each item, or is one key for all. A bad key of the second kind raises ValueError."""
        if isinstance(keys, (self.key_type, *RAW_KEY_TYPES)):
            taken = snapshots(**sequences)
            handle = self._parse_once(keys, {}) if isinstance(keys, RAW_KEY_TYPES) else self.ready_handle(keys)
            return Batch((handle,) * len(taken[0]), {}, taken)
        if not isinstance(keys, Iterable):
            raise TypeError(f"keys must be a sequence or one {self._forms}, not {type(keys).__name__}")
        each, *taken = snapshots(keys=keys, **sequences)
        return Batch(*self._read_each(each), taken)

    def _read_each(self, keys: tuple[object, ...]) -> tuple[tuple[object, ...], dict[int, str]]:
        # Most keys of a large call repeat, so only dict's own loops visit every item.
        types = set(map(type, keys))
        names = keys if types <= {self.key_type, bytes} or types == {str} else tuple(map(id, keys))
        handles: dict[object, object] = {}
        faults: dict[object, str] = {}
        parsed: dict[Frozen, object] = {}
        for name, key in dict(zip(names, keys, strict=True)).items():
            if (handle := self.ready_handle(key)) is not None:
                handles[name] = handle
            elif isinstance(key, RAW_KEY_TYPES):
                try:
                    handles[name] = self._parse_once(key, parsed)
                except ValueError as fault:
                    handles[name], faults[name] = self.no_handle, str(fault)
            else:
                raise TypeError(f"keys[{names.index(name)}] must be {self._forms}, not {type(key).__name__}")
        key_faults = {index: faults[name] for index, name in enumerate(names) if name in faults} if faults else {}
        return tuple(map(handles.__getitem__, names)), key_faults

    def _parse_once(self, key: KeyData, parsed: dict[Frozen, object]) -> object:
        """`parsed` holds this call's keys, private ones too."""
        data = formats.freeze(key)
        if handle := parsed.get(data) or self._cache.get(data):
            return handle
        parsed[data], is_public = self.parse(data)
        size = len(data) if isinstance(data, bytes) else sum(len(value) for _, value in data)
        if is_public and size <= MOST_CACHED_BYTES:
            if len(self._cache) >= MOST_CACHED_KEYS:
                self._cache.clear()
            self._cache[data] = parsed[data]
        return parsed[data]


class P256Reader(KeyReader):
    key_type = P256Key
    no_handle = b""

    def ready_handle(self, key: object) -> object | None:
        if isinstance(key, bytes) and formats.is_sec1_point(key):
            return key  # The library checks it, in batches.
        return key.point if isinstance(key, P256Key) else None

    def parse(self, data: Frozen) -> tuple[object, bool]:
        point = parse_p256(data)
        if isinstance(data, tuple):
            return point, "d" not in dict(data)
        # A public key has 91 bytes as DER. A private one that holds its point too is longer.
        is_public_der = len(data) <= 91 and data.endswith(point)
        return point, is_public_der or (b"PUBLIC KEY" in data and b"PRIVATE KEY" not in data)


class RsaReader(KeyReader):
    key_type = RsaKey
    no_handle = None

    def ready_handle(self, key: object) -> object | None:
        return key._handle if isinstance(key, RsaKey) else None

    def parse(self, data: Frozen) -> tuple[object, bool]:
        handle, _, is_private = parse_rsa(data)
        return handle, not is_private


P256_KEYS = P256Reader()
RSA_KEYS = RsaReader()
