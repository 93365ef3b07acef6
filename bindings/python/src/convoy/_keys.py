"""Parsed keys, which any number of calls and threads may share."""

import base64
import binascii
import contextlib

from convoy import _key_formats as formats
from convoy import _openssl
from convoy._arguments import BytesLike
from convoy._key_formats import Frozen, KeyData

# What comes before the point in a P-256 SubjectPublicKeyInfo (RFC 5480).
P256_DER_PREFIX = bytes.fromhex("3059301306072a8648ce3d020106082a8648ce3d030107034200")


class P256Key:
    """A public P-256 key, from PEM, DER, a SEC 1 point or a JWK. A private key gives its public half.

    Raises ValueError for anything else. A JWK's "alg", "use" and "key_ops" are for the caller to check.
    """

    __slots__ = ("_point",)

    def __init__(self, data: KeyData) -> None:
        self._point = parse_p256(formats.freeze(data))

    @property
    def point(self) -> bytes:
        """The uncompressed SEC 1 point."""
        return self._point

    def __repr__(self) -> str:
        return f"<P256Key {self._point[1:9].hex()}...>"


class RsaKey:
    """A public or private RSA key of 512 to 16,384 bits, from PEM, DER or a JWK.

    Raises ValueError for anything else. A JWK's "alg", "use" and "key_ops" are for the caller to check.
    """

    __slots__ = ("_bits", "_handle", "_is_private")

    def __init__(self, data: KeyData, *, password: str | BytesLike | None = None) -> None:
        if not isinstance(password, str | BytesLike | None):
            raise TypeError(f"password must be str or bytes-like, not {type(password).__name__}")
        secret = password.encode() if isinstance(password, str) else bytes(password or b"")
        self._handle, self._bits, self._is_private = parse_rsa(formats.freeze(data), secret)

    @property
    def bits(self) -> int:
        return self._bits

    @property
    def is_private(self) -> bool:
        return self._is_private

    def __repr__(self) -> str:
        return f"<RsaKey of {self._bits} bits, {'private' if self._is_private else 'public'}>"


def parse_p256(data: Frozen) -> bytes:
    if isinstance(data, tuple):
        return _openssl.p256_from_point(formats.jwk_p256_point(dict(data)))
    if formats.is_sec1_point(data):
        return _openssl.p256_from_point(data)

    # OpenSSL 3.0 decodes a key in the time of a hundred verifications, so the usual form is recognised here.
    der, pem = data, formats.pem_block(data)
    if pem and pem[1] == b"PUBLIC KEY":
        with contextlib.suppress(binascii.Error):
            der = base64.b64decode(b"".join(pem[2].split()), validate=True)
    if der.startswith(P256_DER_PREFIX) and formats.is_sec1_point(point := der.removeprefix(P256_DER_PREFIX)):
        return _openssl.p256_from_point(point)
    return _openssl.p256_from_encoded(pem[0] if pem else data, pem is not None)


def parse_rsa(data: Frozen, password: bytes = b"") -> tuple[object, int, bool]:
    """The key's handle, its size in bits, and whether it is private."""
    if isinstance(data, tuple):
        return _openssl.rsa_from_numbers(formats.jwk_rsa_numbers(dict(data)))
    pem = formats.pem_block(data)
    return _openssl.rsa_from_encoded(pem[0] if pem else data, pem is not None, password)
