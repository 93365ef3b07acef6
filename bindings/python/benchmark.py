"""Times each function with 1, 10 and 10,000 items on one core, beside a loop over `cryptography`, in Markdown.

Times are CPU time for each item, hashing included, and the median of alternating rounds. Each item has its own message
of 200 bytes. P-256 has 64 keys in turn, and RSA one key of 2,048 bits. The exit status is 1 if Convoy is ever slower.
"""

import argparse
import functools
import itertools
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import convoy
import cryptography
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

P256_KEYS = 64
MESSAGE_BYTES = 200  # About a token's header and claims.
PLAINTEXT_BYTES = 32
MOST_LOOPED = 200  # A loop takes as long for each item, however many there are.
ROUND_SECONDS = 0.01
SHA256 = hashes.SHA256()
ECDSA = ec.ECDSA(SHA256)
SIGNATURE_PADDINGS: dict[Literal["pkcs1", "pss"], padding.AsymmetricPadding] = {
    "pkcs1": padding.PKCS1v15(),
    "pss": padding.PSS(padding.MGF1(SHA256), SHA256.digest_size),
}
OAEP = padding.OAEP(padding.MGF1(SHA256), SHA256, None)


class Case(NamedTuple):
    name: str
    ours: Callable[..., Sequence[object]]  # Takes the keys, and then each column of inputs.
    theirs: Callable[..., object] | None  # Takes one key, and its inputs.
    keys: list[Any]
    inputs: Sequence[Sequence[Any]]


def cases(count: int) -> Iterator[Case]:
    messages = [os.urandom(MESSAGE_BYTES) for _ in range(count)]
    signers = [ec.generate_private_key(ec.SECP256R1()) for _ in range(P256_KEYS)]
    proofs = [key.sign(message, ECDSA) for key, message in zip(itertools.cycle(signers), messages)]
    verifiers = [key.public_key() for key in signers]
    yield Case("p256_sign", convoy.p256_sign, lambda k, m: k.sign(m, ECDSA), signers, [messages])
    yield Case("p256_verify", convoy.p256_verify, lambda k, m, s: k.verify(s, m, ECDSA), verifiers, [messages, proofs])

    private = rsa.generate_private_key(65537, 2048)
    public = private.public_key()
    for name, scheme in SIGNATURE_PADDINGS.items():
        sign = functools.partial(convoy.rsa_sign, padding=name)
        verify = functools.partial(convoy.rsa_verify, padding=name)
        yield Case(f"rsa_sign, {name}", sign, lambda k, m, p=scheme: k.sign(m, p, SHA256), [private], [messages])
        signed = [messages, sign(private, messages)]
        yield Case(f"rsa_verify, {name}", verify, lambda k, m, s, p=scheme: k.verify(s, m, p, SHA256), [public], signed)
    secrets = [message[:PLAINTEXT_BYTES] for message in messages]
    yield Case("rsa_encrypt", convoy.rsa_encrypt, lambda k, m: k.encrypt(m, OAEP), [public], [secrets])
    ciphertexts = convoy.rsa_encrypt(public, secrets)
    yield Case("rsa_decrypt", convoy.rsa_decrypt, lambda k, c: k.decrypt(c, OAEP), [private], [ciphertexts])

    key, nonces = os.urandom(16), [os.urandom(16) for _ in messages]
    seal, unseal = (functools.partial(each, "ESTATE-TWEAES-128") for each in (convoy.estate_seal, convoy.estate_open))
    yield Case("estate_seal", seal, None, [key], [nonces, messages])
    yield Case("estate_open", unseal, None, [key], [nonces, seal(key, nonces, messages)])


def in_form(key: Any, form: str) -> object:
    if form == "object" or isinstance(key, bytes):
        return key
    if form == "parsed":
        return convoy.P256Key(key) if hasattr(key, "curve") else convoy.RsaKey(key)
    if hasattr(key, "sign"):
        return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


def seconds_of(work: Callable[[], object]) -> float:
    """Processor time, which other programs on the core disturb less than they do the clock."""
    calls, start = 0, time.process_time()
    while not calls or time.process_time() - start < ROUND_SECONDS:
        for _ in range(calls + 1):  # Reading this clock costs a system call.
            work()
        calls += calls + 1
    return (time.process_time() - start) / calls


def times_of(case: Case, size: int, form: str, rounds: int) -> list[float]:
    """Convoy's seconds for each item, and then those of `cryptography` if it has the operation."""
    keys = list(itertools.islice(itertools.cycle([in_form(key, form) for key in case.keys]), size))
    inputs = [list(column[:size]) for column in case.inputs]
    if not case.ours(keys, *inputs):
        sys.exit(f"{case.name} failed")
    contenders: list[tuple[Callable[[], object], int]] = [(lambda: case.ours(keys, *inputs), size)]
    if theirs := case.theirs:
        items = list(zip(itertools.cycle(case.keys), *inputs))[:MOST_LOOPED]
        contenders.append((lambda: list(itertools.starmap(theirs, items)), len(items)))
    times = [[seconds_of(work) / count for work, count in contenders] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*times, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10, 10_000], help="items in a call")
    parser.add_argument("--keys", choices=["parsed", "object", "pem"], default="parsed", help="the form that they take")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if min(*options.sizes, options.rounds) < 1:
        parser.error("each number must be at least 1")
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ.setdefault("CONVOY_BACKEND", "vector")

    print(f"| Function | Items | Convoy, µs | cryptography {cryptography.__version__}, µs | Times as fast |")
    print("|---|--:|--:|--:|--:|")
    is_ever_slower = False
    for case in cases(max(options.sizes)):
        for size in options.sizes:
            ours, *others = times_of(case, size, options.keys, options.rounds)
            comparison = f"{others[0] * 1e6:.1f} | {others[0] / ours:.1f}" if others else "|"
            print(f"| {case.name} | {size:,} | {ours * 1e6:.2f} | {comparison} |", flush=True)
            is_ever_slower |= any(other < ours for other in others)
    return int(is_ever_slower)


if __name__ == "__main__":
    sys.exit(main())
