"""RSA's four operations. Each takes a key for each item, or one key for all. Hashes have OpenSSL's names."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from convoy import _library
from convoy._arguments import BytesLike, choice, of_type
from convoy._key_formats import KeyData
from convoy._key_lists import RSA_KEYS
from convoy._keys import RsaKey
from convoy._results import Results, outputs, verdicts

Keys: TypeAlias = RsaKey | KeyData | Iterable[RsaKey | KeyData]
SaltSize: TypeAlias = int | Literal["digest", "auto", "max"]

# As in convoy/rsa.h.
PKCS1, PSS, OAEP = 1, 2, 3
SALT_RULES = {"digest": -1, "auto": -2, "max": -3}
MOST_SALT = 2048  # The size of the largest key.


class Scheme(NamedTuple):
    """The fields of a convoy_rsa_scheme, in order."""

    padding: int
    hash: str | None = None
    mgf1_hash: str | None = None
    salt_size: int = 0
    label: bytes = b""


def rsa_sign(
    keys: Keys,
    messages: Iterable[BytesLike],
    *,
    padding: Literal["pkcs1", "pss"] = "pkcs1",
    hash: str = "SHA256",
    prehashed: bool = False,
    mgf1_hash: str | None = None,
    salt_size: SaltSize = "digest",
) -> Results[bytes | None]:
    """Signs each message, or with `prehashed` each digest. The defaults give RS256, and `padding="pss"` gives PS256.

    Only PSS takes `mgf1_hash`, which is otherwise the same as `hash`, and `salt_size`: a number of bytes, "digest" for
    as many as the digest has, or "max" for as many as fit.
    """
    scheme = signature_scheme(padding, hash, mgf1_hash, salt_size)
    needs_hashing = not of_type("prehashed", prehashed, bool)
    handles, key_faults, (inputs,) = RSA_KEYS.batch(keys, messages=messages)
    return outputs(*_library.rsa_sign(scheme, handles, "messages", inputs, needs_hashing), key_faults)


def rsa_verify(
    keys: Keys,
    messages: Iterable[BytesLike],
    signatures: Iterable[BytesLike],
    *,
    padding: Literal["pkcs1", "pss"] = "pkcs1",
    hash: str = "SHA256",
    prehashed: bool = False,
    mgf1_hash: str | None = None,
    salt_size: SaltSize = "digest",
) -> Results[bool]:
    """Verifies each signature, with the options of `rsa_sign`. A `salt_size` of "auto" accepts any."""
    scheme = signature_scheme(padding, hash, mgf1_hash, salt_size)
    of_type("prehashed", prehashed, bool)
    handles, key_faults, (inputs, proofs) = RSA_KEYS.batch(keys, messages=messages, signatures=signatures)
    return verdicts(_library.rsa_verify(scheme, handles, inputs, proofs, prehashed), key_faults)


def rsa_encrypt(
    keys: Keys,
    plaintexts: Iterable[BytesLike],
    *,
    padding: Literal["oaep", "pkcs1"] = "oaep",
    hash: str = "SHA256",
    mgf1_hash: str | None = None,
    label: BytesLike = b"",
) -> Results[bytes | None]:
    """Encrypts each plaintext. Only OAEP takes hashes and a label. `mgf1_hash` is the same as `hash` unless given."""
    scheme = encryption_scheme(padding, hash, mgf1_hash, label)
    handles, key_faults, (inputs,) = RSA_KEYS.batch(keys, plaintexts=plaintexts)
    return outputs(*_library.rsa_encrypt(scheme, handles, "plaintexts", inputs, False), key_faults)


def rsa_decrypt(
    keys: Keys,
    ciphertexts: Iterable[BytesLike],
    *,
    padding: Literal["oaep", "pkcs1"] = "oaep",
    hash: str = "SHA256",
    mgf1_hash: str | None = None,
    label: BytesLike = b"",
) -> Results[bytes | None]:
    """Decrypts each ciphertext, with the options of `rsa_encrypt`. "pkcs1" is open to padding oracles."""
    scheme = encryption_scheme(padding, hash, mgf1_hash, label)
    handles, key_faults, (inputs,) = RSA_KEYS.batch(keys, ciphertexts=ciphertexts)
    return outputs(*_library.rsa_decrypt(scheme, handles, "ciphertexts", inputs, False), key_faults)


def hash_name(argument: str, name: str) -> str:
    if not of_type(argument, name, str).isprintable():  # C would stop at a null character.
        raise ValueError(f"OpenSSL has no hash named {name!r}")
    return name


def hash_names(hash: str, mgf1_hash: str | None) -> tuple[str, str | None]:
    return hash_name("hash", hash), None if mgf1_hash is None else hash_name("mgf1_hash", mgf1_hash)


def signature_scheme(padding: str, hash: str, mgf1_hash: str | None, salt_size: SaltSize) -> Scheme:
    if choice("padding", padding, {"pkcs1": PKCS1, "pss": PSS}) == PKCS1:
        if (mgf1_hash, salt_size) != (None, "digest"):
            raise ValueError("only padding='pss' takes mgf1_hash and salt_size")
        return Scheme(PKCS1, *hash_names(hash, None))
    if isinstance(salt_size, str):
        return Scheme(PSS, *hash_names(hash, mgf1_hash), choice("salt_size", salt_size, SALT_RULES))
    if not 0 <= of_type("salt_size", salt_size, int) <= MOST_SALT:
        raise ValueError(f"salt_size must be from 0 to {MOST_SALT}, not {salt_size}")
    return Scheme(PSS, *hash_names(hash, mgf1_hash), int(salt_size))


def encryption_scheme(padding: str, hash: str, mgf1_hash: str | None, label: BytesLike) -> Scheme:
    if not isinstance(label, BytesLike):
        raise TypeError(f"label must be bytes-like, not {type(label).__name__}")
    if choice("padding", padding, {"oaep": OAEP, "pkcs1": PKCS1}) == OAEP:
        return Scheme(OAEP, *hash_names(hash, mgf1_hash), label=bytes(label))
    if (hash, mgf1_hash, label) != ("SHA256", None, b""):
        raise ValueError("only padding='oaep' takes hash, mgf1_hash and label")
    return Scheme(PKCS1)
