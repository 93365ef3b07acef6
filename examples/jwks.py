"""Verifies a stream of ES256 and RS256 tokens, one on each line of the standard input, against a JWKS.

Each token gets a line of JSON with its "claims" or an "error", and blank lines are skipped. The exit status is 1 if any
token was refused. A token must say when it expires.
"""

import argparse
import base64
import codecs
import json
import math
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import convoy

MOST_TOKEN_BYTES = 16_384
COMPACT_FORM = re.compile(rb"(([\w-]+)\.([\w-]+))\.([\w-]*)")

Key = convoy.P256Key | convoy.RsaKey
Keys = dict[str | None, Key]  # By "kid", which a key and its tokens may both lack.
Object = dict[str, Any]


class Token(NamedTuple):
    key: Key
    signed: bytes
    payload: bytes
    signature: bytes


class Policy(NamedTuple):
    issuer: str | None
    audience: str | None


def algorithm_of(key: Key) -> str:
    return "ES256" if isinstance(key, convoy.P256Key) else "RS256"


def read_jwk(jwk: Object) -> Key:
    key = convoy.RsaKey(jwk) if jwk.get("kty") == "RSA" else convoy.P256Key(jwk)
    operations = jwk.get("key_ops", ["verify"])
    if jwk.get("use", "sig") != "sig" or not isinstance(operations, list) or "verify" not in operations:
        raise ValueError('its "use" or "key_ops" does not allow verifying')
    if jwk.get("alg") not in (None, algorithm_of(key)):
        raise ValueError(f'its "alg" is not {algorithm_of(key)}')
    if isinstance(key, convoy.RsaKey) and key.bits < 2048:
        raise ValueError("it has fewer than 2,048 bits")
    return key


def read_jwks(path: Path) -> Keys:
    """Keys for other algorithms and uses are left out, as RFC 7517 asks."""
    jwks = read_object(path.read_bytes()).get("keys")
    if not isinstance(jwks, list) or not all(isinstance(jwk, dict) for jwk in jwks):
        raise ValueError('"keys" must be a list of objects')
    keys: Keys = {}
    for jwk in jwks:
        kid = jwk.get("kid")
        try:
            key = read_jwk(jwk)
            if not isinstance(kid, str | None) or kid in keys:
                raise ValueError('its "kid" is not a string, or is an earlier key\'s')
            keys[kid] = key
        except ValueError as fault:
            print(f"jwks: left out the key {kid!r}: {fault}", file=sys.stderr)
    if not keys:
        raise ValueError("it has no key for ES256 or RS256")
    return keys


def decode(part: bytes) -> bytes:
    """Refuses stray bits at the end, which would give one token several spellings."""
    decoded = base64.urlsafe_b64decode(part + b"==")
    if base64.urlsafe_b64encode(decoded).rstrip(b"=") != part:
        raise ValueError("not base64url")
    return decoded


def read_object(text: bytes) -> Object:
    def finite(number: str) -> float:
        """Python reads NaN, and takes 1e999 for infinity."""
        if not math.isfinite(float(number)):
            raise ValueError("a number is not finite")
        return float(number)

    try:
        value = json.loads(text, parse_constant=finite, parse_float=finite)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value


def read_token(line: bytes, keys: Keys) -> Token:
    if len(line) > MOST_TOKEN_BYTES:
        raise ValueError(f"the line is longer than {MOST_TOKEN_BYTES} bytes")
    if not (parts := COMPACT_FORM.fullmatch(line.strip())):
        raise ValueError("not a token: a line must hold three parts of base64url, joined by dots, in UTF-8")
    header = read_object(decode(parts[2]))
    kid = header.get("kid")
    if not isinstance(kid, str | None) or kid not in keys:
        raise ValueError("unknown key")
    # The key decides how to verify. The header only has to agree.
    if header.get("alg") != algorithm_of(keys[kid]):
        raise ValueError(f"this key is for {algorithm_of(keys[kid])}")
    if "crit" in header:
        raise ValueError("unknown critical header")
    return Token(keys[kid], parts[1], parts[3], decode(parts[4]))


def read_claims(payload: bytes, policy: Policy) -> Object:
    claims = read_object(decode(payload))
    start, end = claims.get("nbf", 0), claims.get("exp", "")
    if not {type(start), type(end)} <= {int, float}:
        raise ValueError('"exp" is missing, or a time is not a number')
    if not start <= time.time() < end:
        raise ValueError("expired, or not yet valid")
    if policy.issuer not in (None, claims.get("iss")):
        raise ValueError("from another issuer")
    named = claims.get("aud")
    if policy.audience not in (named if isinstance(named, list) else [named]):
        raise ValueError("for another audience")
    return claims


def verify(lines: list[bytes], keys: Keys, policy: Policy) -> list[Object]:
    answers: dict[int, Object] = {}
    by_algorithm: dict[str, dict[int, Token]] = {"ES256": {}, "RS256": {}}
    for index, line in enumerate(lines):
        try:
            token = read_token(line, keys)
            by_algorithm[algorithm_of(token.key)][index] = token
        except ValueError as fault:
            answers[index] = {"error": str(fault)}

    for algorithm, tokens in by_algorithm.items():
        if not tokens:
            continue
        signers, signed, payloads, signatures = zip(*tokens.values(), strict=True)
        if algorithm == "ES256":
            results = convoy.p256_verify(signers, signed, signatures, format="raw")
        else:
            results = convoy.rsa_verify(signers, signed, signatures)
        for place, index in enumerate(tokens):
            try:
                if not results[place]:
                    raise ValueError(results.reason(place))
                answers[index] = {"claims": read_claims(payloads[place], policy)}
            except ValueError as fault:
                answers[index] = {"error": str(fault)}
    return [answers[index] for index in range(len(lines))]


def batches_of_lines(descriptor: int) -> Iterator[list[bytes]]:
    """Whatever has arrived makes a batch, so batches grow with the load and a lone token does not wait."""
    unfinished = b""
    while block := os.read(descriptor, 1 << 22):
        *lines, unfinished = (unfinished + block).replace(b"\r", b"\n").split(b"\n")
        unfinished = unfinished[: MOST_TOKEN_BYTES + 1]  # Enough for it to be refused.
        yield lines
    if unfinished:
        yield [unfinished]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jwks", type=Path, help="a file with the issuer's keys")
    parser.add_argument("--issuer", help='what "iss" must be. Needed where several issuers share these keys')
    parser.add_argument("--audience", help='what "aud" must name. Without this, a token may name none')
    options = parser.parse_args()
    try:
        keys = read_jwks(options.jwks)
    except (OSError, ValueError) as fault:
        parser.error(f"cannot read {options.jwks}: {fault}")

    has_refused = False
    for lines in batches_of_lines(sys.stdin.fileno()):
        tokens = [token for line in lines if (token := line.removeprefix(codecs.BOM_UTF8)).strip()]
        for answer in verify(tokens, keys, Policy(options.issuer, options.audience)):
            has_refused |= "error" in answer
            print(json.dumps(answer))
        sys.stdout.flush()
    return int(has_refused)


if __name__ == "__main__":
    sys.exit(main())
