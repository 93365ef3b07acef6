"""Tells the forms of a key apart, and reads PEM's frame and JWKs (RFC 7517, and RFC 7518, section 6)."""

import base64
import codecs
import json
import re
from collections.abc import Mapping
from typing import TypeAlias

from convoy._arguments import BytesLike

KeyData: TypeAlias = str | BytesLike | Mapping[str, object]
# A key's data in a form that cannot change, and can be looked up: its bytes, or a JWK's members that make the key.
Frozen: TypeAlias = bytes | tuple[tuple[str, str], ...]

MOST_BYTES = 65_536
# With OpenSSL's names for them.
RSA_PUBLIC = {"n": "n", "e": "e"}
RSA_PRIVATE = RSA_PUBLIC | {"d": "d"}
RSA_WITH_FACTORS = RSA_PRIVATE | {
    "p": "rsa-factor1",
    "q": "rsa-factor2",
    "dp": "rsa-exponent1",
    "dq": "rsa-exponent2",
    "qi": "rsa-coefficient1",
}
JWK_MEMBERS = ("kty", "crv", "x", "y", *RSA_WITH_FACTORS)
PEM_KEY = re.compile(rb"-----BEGIN ([A-Z ]{0,20}KEY)-----((?:[^-]|-(?!-))*)-----END \1-----")
BASE64URL = re.compile(r"[A-Za-z0-9_-]+={0,2}")


def freeze(data: KeyData) -> Frozen:
    if isinstance(data, Mapping):
        return freeze_jwk(data)
    if not isinstance(data, str | BytesLike):
        raise TypeError(f"a key's data must be str, bytes-like or a JWK as a dict, not {type(data).__name__}")
    if len(data) > MOST_BYTES:
        raise ValueError(f"the key is longer than {MOST_BYTES:,} bytes")
    encoded = data.encode(errors="replace") if isinstance(data, str) else bytes(data)
    encoded = encoded.removeprefix(codecs.BOM_UTF8)
    if not encoded.lstrip().startswith(b"{"):
        return encoded
    try:
        jwk = json.loads(encoded)
    except (ValueError, RecursionError):
        raise ValueError("the JWK is not valid JSON") from None
    return freeze_jwk(jwk)


def freeze_jwk(jwk: Mapping[str, object]) -> Frozen:
    if "kty" not in jwk:
        cure = "Give one of its 'keys', or a list" if "keys" in jwk else "Several keys go in a list"
        raise ValueError(f"this is not a JWK, since it has no 'kty'. {cure}")
    if "oth" in jwk:
        raise ValueError("a JWK with more than two primes is not supported")
    members = []
    for name in JWK_MEMBERS:
        if (value := jwk.get(name)) is None:
            continue
        if not isinstance(value, str) or len(value) > MOST_BYTES:
            raise ValueError(f"the JWK's {name!r} must be a string of at most {MOST_BYTES:,} characters")
        members.append((name, value))
    return tuple(members)


def is_sec1_point(data: bytes) -> bool:
    return (len(data) == 65 and data[0] == 4) or (len(data) == 33 and data[0] in (2, 3))


def pem_block(data: bytes) -> re.Match[bytes] | None:
    """The key among whatever else a file holds, with its label and its body as groups. It may be indented."""
    blocks = list(PEM_KEY.finditer(b"\n".join(line.strip() for line in data.splitlines())))
    if len(blocks) > 1:
        raise ValueError("the PEM text holds more than one key")
    return blocks[0] if blocks else None


def jwk_number(jwk: Mapping[str, str], name: str) -> bytes:
    text = jwk.get(name, "")
    if not BASE64URL.fullmatch(text) or len(text.rstrip("=")) % 4 == 1:
        raise ValueError(f"the JWK's {name!r} is missing, or is not base64url")
    return base64.urlsafe_b64decode(text + "==")


def jwk_p256_point(jwk: Mapping[str, str]) -> bytes:
    if (jwk.get("kty"), jwk.get("crv")) != ("EC", "P-256"):
        raise ValueError("the JWK's 'kty' and 'crv' must be 'EC' and 'P-256'")
    x, y = jwk_number(jwk, "x"), jwk_number(jwk, "y")
    if max(len(x), len(y)) > 32:
        raise ValueError("the JWK's 'x' and 'y' must have 32 bytes each")
    return b"\4" + x.rjust(32, b"\0") + y.rjust(32, b"\0")  # Some issuers drop leading zeros.


def jwk_rsa_numbers(jwk: Mapping[str, str]) -> dict[str, bytes]:
    if jwk.get("kty") != "RSA":
        raise ValueError("the JWK's 'kty' must be 'RSA'")
    present = jwk.keys() & RSA_WITH_FACTORS.keys()
    members = next(form for form in (RSA_PUBLIC, RSA_PRIVATE, RSA_WITH_FACTORS) if present <= form.keys())
    return {parameter: jwk_number(jwk, name) for name, parameter in members.items()}
