"""ECDSA P-256, RSA and ESTATE in batches, on a GPU or the processor's vector units.

Each function takes sequences of one length and gives `Results`, in which a bad item fails alone. A wrong type raises
TypeError. Unequal lengths and unknown options raise ValueError. The interpreter's lock is released for the work.
"""

# An interpreter may bring its own libcrypto, as conda's does. If the system's came first, `ssl` could not be imported.
import hashlib  # noqa: F401

from convoy import _openssl  # noqa: F401  It loads openssl.cnf, which must come before the library is looked for.

# isort: split
from convoy import _library
from convoy._estate import estate_open, estate_seal
from convoy._keys import P256Key, RsaKey
from convoy._p256 import p256_sign, p256_verify
from convoy._results import Results, Status
from convoy._rsa import rsa_decrypt, rsa_encrypt, rsa_sign, rsa_verify

__all__ = [
    "P256Key",
    "Results",
    "RsaKey",
    "Status",
    "counters",
    "estate_open",
    "estate_seal",
    "p256_sign",
    "p256_verify",
    "rsa_decrypt",
    "rsa_encrypt",
    "rsa_sign",
    "rsa_verify",
]
__version__ = _library.version


def counters() -> dict[str, int]:
    """This process's counters by name, such as "ecdsa_verify.cuda"."""
    return _library.counters()
