"""Times ES256 verification on one core, hashing included: convoy.p256_verify against a loop over `cryptography`."""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable, Sequence

import convoy
import cryptography
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

TARGET = 12
MESSAGE_BYTES = 200  # About a token's header and claims.
ES256 = ec.ECDSA(hashes.SHA256())


def seconds_of(work: Callable[[], Sequence[bool]]) -> float:
    """Processor time, which other programs on the core disturb less than they do the clock."""
    start = time.process_time()
    verdicts = work()
    taken = time.process_time() - start
    if not all(verdicts):
        sys.exit("a valid signature was refused")
    return taken


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--signatures", type=int, default=10_000)
    parser.add_argument("--keys", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    if min(options.signatures, options.keys, options.rounds) < 1:
        parser.error("each number must be at least 1")
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ.setdefault("CONVOY_BACKEND", "vector")

    signers = [ec.generate_private_key(ec.SECP256R1()) for _ in range(options.keys)]
    order = [index % options.keys for index in range(options.signatures)]
    messages = [os.urandom(MESSAGE_BYTES) for _ in order]
    signatures = [signers[key].sign(message, ES256) for key, message in zip(order, messages, strict=True)]
    theirs = [signer.public_key() for signer in signers]
    pems = [key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo) for key in theirs]
    ours = [convoy.P256Key(pem) for pem in pems]
    each_parsed, each_pem = [ours[key] for key in order], [pems[key] for key in order]

    def loop() -> list[bool]:
        for key, message, signature in zip(order, messages, signatures, strict=True):
            theirs[key].verify(signature, message, ES256)
        return [True]  # A refusal would have raised.

    contenders: dict[str, Callable[[], Sequence[bool]]] = {
        f"cryptography {cryptography.__version__}": loop,
        "convoy, P256Key": lambda: convoy.p256_verify(each_parsed, messages, signatures),
        "convoy, PEM": lambda: convoy.p256_verify(each_pem, messages, signatures),
    }
    first = seconds_of(contenders["convoy, P256Key"])
    rounds = [[seconds_of(work) for work in contenders.values()] for _ in range(options.rounds)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]

    print(f"{options.signatures:,} signatures under {options.keys} keys, the median of {options.rounds} rounds")
    for name, seconds in [*zip(contenders, medians, strict=True), ("convoy, the first call", first)]:
        print(f"{name:24} {options.signatures / seconds:10,.0f} a second {medians[0] / seconds:6.1f} times")
    print({name: count for name, count in convoy.counters().items() if count and name.startswith("ecdsa_verify")})
    return 0 if medians[0] >= TARGET * max(medians[1:]) else 1


if __name__ == "__main__":
    sys.exit(main())
