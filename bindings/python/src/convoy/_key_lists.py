"""Turns a call's keys into the handles that the native code takes, and parses each distinct key once."""

import operator
from collections.abc import Hashable, Iterable
from typing import TypeAlias

from convoy import _key_formats as formats
from convoy._arguments import BytesLike, snapshot
from convoy._key_cache import KeyCache, name_of
from convoy._keys import P256Key, ParsedKey, RsaKey
from convoy._openssl import Key
from convoy._results import NO_FAULTS, Answer, KeyFaults, Results, Status, outputs

# A tuple with a handle for each item, or one handle for all. A handle is a Key, or the bytes of a key's raw form, which
# the library checks.
Handles: TypeAlias = object
Parsed: TypeAlias = dict[Hashable, Key]  # The keys of one call, private ones too.

NO_KEY = b""  # The native code refuses it as a bad key.
BAD_KEY = Status.BAD_KEY.value
handle_of = operator.attrgetter("_handle")


class KeyReader:
    """Reads the keys of one algorithm."""

    def __init__(self, key_type: type[ParsedKey], raw_sizes: Iterable[int] = ()) -> None:
        self._key_type = key_type
        self._raw_sizes = frozenset(raw_sizes)
        self._cache: KeyCache[Key] = KeyCache()
        self._forms = f"{key_type.__name__}, {formats.FORMS}"

    def read(self, keys: object) -> tuple[Handles, KeyFaults]:
        """`keys` has a key for each item, or is one key for all. A bad key of the second kind raises ValueError."""
        if isinstance(keys, self._key_type):
            return keys._handle, NO_FAULTS
        if type(keys) is not list:
            if handle := self._cache.find(keys):
                return handle, NO_FAULTS
            if formats.is_key_data(keys):
                return self._read_new(keys, {}), NO_FAULTS
            if not isinstance(keys, Iterable):
                raise TypeError(f"keys must be a sequence or one {self._forms}, not {type(keys).__name__}")
        return self._read_each(snapshot("keys", keys))

    def read_one(self, key: object) -> Key:
        """Raises ValueError for a bad key, and TypeError for what is no key's data."""
        return self._cache.find(key) or self._parse(key, {})

    def _read_each(self, keys: tuple[object, ...]) -> tuple[Handles, KeyFaults]:
        # Most keys of a large call repeat, so only the interpreter's own loops visit every item.
        types = set(map(type, keys))
        if types == {self._key_type}:
            return tuple(map(handle_of, keys)), NO_FAULTS
        if types == {bytes} and self._raw_sizes.issuperset(map(operator.length_hint, keys)):
            return keys, NO_FAULTS
        if len(keys) == 1 and (handle := self._cache.find(keys[0])):
            return (handle,), NO_FAULTS

        names = keys if types == {bytes} or types == {str} else tuple(map(id, keys))
        handles: dict[object, object] = {}
        faults: dict[object, str] = {}
        parsed: Parsed = {}
        for name, key in dict(zip(names, keys, strict=True)).items():
            try:
                handles[name] = self._read_item(key, parsed)
            except ValueError as fault:
                handles[name], faults[name] = NO_KEY, str(fault)
            except TypeError:
                raise TypeError(f"keys[{names.index(name)}] must be {self._forms}, not {type(key).__name__}") from None
        key_faults = {index: faults[name] for index, name in enumerate(names) if name in faults} if faults else {}
        return tuple(map(handles.__getitem__, names)), key_faults

    def _read_item(self, key: object, parsed: Parsed) -> object:
        if isinstance(key, self._key_type):
            return key._handle
        if isinstance(key, bytes) and len(key) in self._raw_sizes:
            return key
        return self._cache.find(key) or self._read_new(key, parsed)

    def _read_new(self, key: object, parsed: Parsed) -> object:
        return self._parse(key, parsed)

    def _parse(self, key: object, parsed: Parsed) -> Key:
        data = formats.freeze(key)
        name = name_of(data)
        handle = parsed[name] = parsed.get(name) or self._cache.find(data) or self._key_type._read(data, "")
        if not handle.is_private:
            self._cache.keep(data, handle, is_private=False)
        if type(key) in (str, bytes) or formats.is_key_object(key):
            self._cache.keep(key, handle, handle.is_private)
        return handle


class P256SigningKeyReader(KeyReader):
    """Also takes a bare scalar. Verifying must not: a point's x would pass for one, and anyone could sign under it."""

    def _read_new(self, key: object, parsed: Parsed) -> object:
        is_scalar = isinstance(key, BytesLike) and memoryview(key).nbytes in self._raw_sizes
        return key if is_scalar else self._parse(key, parsed)


def private_outputs(answer: Answer, handles: Handles, key_faults: KeyFaults) -> Results[bytes | None]:
    """The results of an operation that needs private keys, with the cause for each item whose key is public."""
    statuses = answer[1]
    if BAD_KEY in statuses:
        each = handles if isinstance(handles, tuple) else [handles] * len(statuses)
        public = (index for index, handle in enumerate(each) if isinstance(handle, Key) and not handle.is_private)
        key_faults = {**dict.fromkeys(public, "the key is public, and a private key is needed"), **key_faults}
    return outputs(answer, key_faults)


P256_KEYS = KeyReader(P256Key, raw_sizes=(33, 65))
P256_SIGNING_KEYS = P256SigningKeyReader(P256Key, raw_sizes=(32,))
RSA_KEYS = KeyReader(RsaKey)
