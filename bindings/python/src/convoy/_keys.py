"""Parsed keys, which any number of calls and threads may share."""

from collections.abc import Callable
from typing import ClassVar, TypeVar

from convoy import _openssl
from convoy._arguments import BytesLike
from convoy._key_formats import Frozen, KeyData, WipedBytes, freeze

Self = TypeVar("Self")


class ParsedKey:
    """A key's private half is wiped when the object is freed."""

    __slots__ = ("_handle",)
    _read: ClassVar[Callable[[Frozen, str | bytearray], _openssl.Key]]

    def __init__(self, data: KeyData, *, password: str | BytesLike | None = None) -> None:
        if not isinstance(password, str | BytesLike | None):
            raise TypeError(f"password must be str or bytes-like, not {type(password).__name__}")
        secret = password if isinstance(password, str) else WipedBytes(password or b"")
        self._handle = type(self)._read(freeze(data), secret)

    @property
    def bits(self) -> int:
        return self._handle.bits

    @property
    def is_private(self) -> bool:
        return self._handle.is_private

    def __copy__(self: Self) -> Self:
        return self

    def __deepcopy__(self: Self, copies: object) -> Self:
        return self


class P256Key(ParsedKey):
    """A public or private P-256 key, from PEM, DER, a SEC 1 point, a JWK, a certificate or an object of `cryptography`.

    Raises ValueError, with the cause, for a key that cannot be right. A JWK's "alg", "use" and "key_ops" are for the
    caller to check, and so is all of a certificate but its key.
    """

    __slots__ = ()
    _read = _openssl.read_p256

    @property
    def point(self) -> bytes:
        """The uncompressed SEC 1 point."""
        return self._handle.point

    def __reduce__(self) -> tuple[type["P256Key"], tuple[bytes]]:
        """A pickle holds only the public half."""
        return type(self), (self.point,)

    def __repr__(self) -> str:
        return f"<P256Key {self.point[1:9].hex()}...{', private' if self.is_private else ''}>"


class RsaKey(ParsedKey):
    """A public or private RSA key of 512 to 16,384 bits, from any form that `P256Key` takes but a point."""

    __slots__ = ()
    _read = _openssl.read_rsa

    def __repr__(self) -> str:
        return f"<RsaKey of {self.bits} bits, {'private' if self.is_private else 'public'}>"
