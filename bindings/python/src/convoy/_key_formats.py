"""Tells the forms of a key apart, and gives its data in one of the few forms that the native reader takes."""

import base64
import codecs
import json
import re
import zlib
from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias, TypeGuard

from convoy._arguments import BytesLike


class PublicKeyObject(Protocol):
    """A public key of the `cryptography` package."""

    def public_numbers(self) -> Any: ...


class KeyHolder(Protocol):
    """A private key or a certificate of the `cryptography` package."""

    def public_key(self) -> Any: ...


class Jwk(tuple[tuple[str, str], ...]):
    """The members that make a JWK's key, with their names."""


class WipedBytes(bytearray):
    """Our copy of a buffer that its owner may change or wipe."""

    def __hash__(self) -> int:  # type: ignore[override]
        return zlib.crc32(self)

    def __del__(self) -> None:
        self[:] = bytes(len(self))


KeyData: TypeAlias = str | BytesLike | Mapping[str, object] | PublicKeyObject | KeyHolder
# A key's data in a form that nobody changes, so that it can be looked up.
Frozen: TypeAlias = str | bytes | WipedBytes | Jwk

FORMS = "str, bytes-like, a JWK as a dict, or a key or certificate of the cryptography package"
MOST_BYTES = 65_536
JWK_MEMBERS = ("kty", "crv", "x", "y", "n", "e", "d", "p", "q", "dp", "dq", "qi")
JSON_TEXT, JSON_BYTES = re.compile(r"\ufeff?\s*[{\[]\s*[{\"}]"), re.compile(rb"(\xef\xbb\xbf)?\s*[{\[]\s*[{\"}]")


def is_key_object(data: object) -> TypeGuard[PublicKeyObject | KeyHolder]:
    """Whether it is `cryptography`'s own, and so cannot change. Another package's may stand for a key in an HSM."""
    is_cryptographys = type(data).__module__.startswith("cryptography.")
    return is_cryptographys and (hasattr(data, "public_bytes") or hasattr(data, "public_key"))


def is_key_data(data: object) -> TypeGuard[KeyData]:
    return isinstance(data, str | BytesLike | Mapping) or is_key_object(data)


def freeze(data: object) -> Frozen:
    if isinstance(data, str | BytesLike):
        return freeze_encoded(data)
    if isinstance(data, Mapping):
        return freeze_jwk(data)
    if is_key_object(data):
        return freeze_object(data)
    raise TypeError(f"a key's data must be {FORMS}, not {type(data).__name__}")


def freeze_encoded(data: str | BytesLike) -> Frozen:
    if (data.nbytes if isinstance(data, memoryview) else len(data)) > MOST_BYTES:
        raise ValueError(f"the key is longer than {MOST_BYTES:,} bytes")
    frozen = data[:] if isinstance(data, str | bytes) else WipedBytes(data)
    if not frozen:
        raise ValueError("the key is empty")
    if not isinstance(frozen, str) and frozen.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        frozen = frozen.decode("utf-16", errors="replace")  # As Windows PowerShell writes files.
    if not (JSON_TEXT.match(frozen) if isinstance(frozen, str) else JSON_BYTES.match(frozen)):
        return frozen
    try:
        jwk = json.loads(frozen.removeprefix("\ufeff") if isinstance(frozen, str) else frozen)
    except (ValueError, RecursionError) as fault:
        raise ValueError(f"the JWK is not valid JSON: {fault}") from None
    return freeze_jwk(jwk if isinstance(jwk, dict) else {})


def freeze_jwk(jwk: Mapping[str, object]) -> Jwk:
    if "kty" not in jwk:
        fix = "Give one of its 'keys', or a list" if "keys" in jwk else "Several keys go in a list"
        raise ValueError(f"this is not a JWK, since it has no 'kty'. {fix}")
    if jwk.get("oth"):
        raise ValueError("a JWK with more than two primes is not supported")
    members = []
    for name in JWK_MEMBERS:
        value = jwk.get(name)
        if not isinstance(value, str | None) or len(value or "") > MOST_BYTES:
            raise ValueError(f"the JWK's {name!r} must be a string of at most {MOST_BYTES:,} characters")
        if value:  # Issuers write a member that a key lacks as null, or as empty.
            members.append((name, value))
    return Jwk(members)


def freeze_object(key: Any) -> Jwk:
    """By its numbers, which OpenSSL 3.0 takes many times as fast as it decodes DER."""
    private = key.private_numbers() if hasattr(key, "private_numbers") else None
    key = key.public_key() if hasattr(key, "public_key") else key
    public = key.public_numbers() if hasattr(key, "public_numbers") else None
    if public and hasattr(public, "n"):
        members, numbers = {"kty": "RSA"}, {"n": public.n, "e": public.e}
        if private:
            numbers |= {"d": private.d, "p": private.p, "q": private.q}
            numbers |= {"dp": private.dmp1, "dq": private.dmq1, "qi": private.iqmp}
    elif public and hasattr(public, "curve") and public.curve.name == "secp256r1":
        members, numbers = {"kty": "EC", "crv": "P-256"}, {"x": public.x, "y": public.y}
        if private:
            numbers |= {"d": private.private_value}
    else:
        kind = key.curve.name if hasattr(key, "curve") else type(key).__name__.removesuffix("PublicKey")
        raise ValueError(f"the key is neither P-256 nor RSA, but {kind}")
    for name, number in numbers.items():
        members[name] = base64.b64encode(number.to_bytes(number.bit_length() // 8 + 1, "big")).decode()
    return Jwk(members.items())
