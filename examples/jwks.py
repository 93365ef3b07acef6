"""Verifies a stream of ES256 and RS256 tokens, one on each line of the standard input, against a JWKS.

Each token gets a line of JSON with its "claims" or an "error". The exit status is 1 if any was refused.
"""

import argparse
import base64
import json
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import convoy

MOST_TOKEN_BYTES = 16_384
COMPACT_FORM = re.compile(rb"(([\w-]+)\.([\w-]+))\.([\w-]*)")

Key = convoy.P256Key | convoy.RsaKey
Object = dict[str, Any]


class Token(NamedTuple):
    key: Key
    signed: bytes
    payload: bytes
    signature: bytes


def algorithm_of(key: Key) -> str:
    return "ES256" if isinstance(key, convoy.P256Key) else "RS256"


def read_jwks(path: Path) -> dict[str, Key]:
    """By "kid". Keys for other algorithms and uses are left out, as RFC 7517 asks."""
    jwks = read_object(path.read_bytes()).get("keys")
    if not isinstance(jwks, list) or not all(isinstance(jwk, dict) for jwk in jwks):
        raise ValueError('"keys" must be a list of objects')
    keys: dict[str, Key] = {}
    for jwk in jwks:
        try:
            key = convoy.RsaKey(jwk) if jwk.get("kty") == "RSA" else convoy.P256Key(jwk)
        except ValueError as fault:
            print(f"jwks: left out the key {jwk.get('kid')!r}: {fault}", file=sys.stderr)
            continue
        kid, operations = jwk.get("kid"), jwk.get("key_ops", ["verify"])
        is_for_verifying = jwk.get("use", "sig") == "sig" and isinstance(operations, list) and "verify" in operations
        is_strong = isinstance(key, convoy.P256Key) or key.bits >= 2048
        if isinstance(kid, str) and is_for_verifying and is_strong and jwk.get("alg") in (None, algorithm_of(key)):
            keys[kid] = key
    return keys


def decode(part: bytes) -> bytes:
    """Refuses stray bits at the end, which would give one token several spellings."""
    decoded = base64.urlsafe_b64decode(part + b"==")
    if base64.urlsafe_b64encode(decoded).rstrip(b"=") != part:
        raise ValueError("not base64url")
    return decoded


def read_object(text: bytes) -> Object:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not JSON")

    try:
        value = json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value


def read_token(line: bytes, keys: dict[str, Key]) -> Token:
    if len(line) > MOST_TOKEN_BYTES or not (parts := COMPACT_FORM.fullmatch(line.strip())):
        raise ValueError(f"not a token of at most {MOST_TOKEN_BYTES} bytes")
    header = read_object(decode(parts[2]))
    kid = header.get("kid")
    if not isinstance(kid, str) or kid not in keys:
        raise ValueError("unknown key")
    # The key decides how to verify. The header only has to agree.
    if header.get("alg") != algorithm_of(keys[kid]):
        raise ValueError(f"this key is for {algorithm_of(keys[kid])}")
    if "crit" in header:
        raise ValueError("unknown critical header")
    return Token(keys[kid], parts[1], parts[3], decode(parts[4]))


def read_claims(payload: bytes, audience: str | None) -> Object:
    claims = read_object(decode(payload))
    start, end = claims.get("nbf", 0), claims.get("exp", float("inf"))
    if not isinstance(start, int | float) or not isinstance(end, int | float) or not start <= time.time() < end:
        raise ValueError("expired, or not yet valid")
    named = claims.get("aud")
    if audience not in (named if isinstance(named, list) else [named]):
        raise ValueError("for another audience")
    return claims


def verify(lines: list[bytes], keys: dict[str, Key], audience: str | None) -> list[Object]:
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
                answers[index] = {"claims": read_claims(payloads[place], audience)}
            except ValueError as fault:
                answers[index] = {"error": str(fault)}
    return [answers[index] for index in range(len(lines))]


def batches_of_lines(descriptor: int) -> Iterator[list[bytes]]:
    """Whatever has arrived makes a batch, so batches grow with the load and a lone token does not wait."""
    unfinished = b""
    while block := os.read(descriptor, 1 << 22):
        *lines, unfinished = (unfinished + block).split(b"\n")
        unfinished = unfinished[: MOST_TOKEN_BYTES + 1]  # Enough for it to be refused.
        yield lines
    if unfinished:
        yield [unfinished]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jwks", type=Path, help="a file with the issuer's keys")
    parser.add_argument("--audience", help='what "aud" must name. Without this, a token may name none')
    options = parser.parse_args()
    try:
        keys = read_jwks(options.jwks)
    except (OSError, ValueError) as fault:
        parser.error(f"cannot read {options.jwks}: {fault}")

    has_refused = False
    for lines in batches_of_lines(sys.stdin.fileno()):
        for answer in verify(lines, keys, options.audience):
            has_refused |= "error" in answer
            print(json.dumps(answer))
        sys.stdout.flush()
    return int(has_refused)


if __name__ == "__main__":
    sys.exit(main())
