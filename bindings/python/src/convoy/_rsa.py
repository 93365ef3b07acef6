"""RSA's four operations. Each takes a key for each item, or one key for all. Hashes have OpenSSL's names."""

import functools
from collections.abc import Iterable
from typing import Literal, TypeAlias

from convoy import _library
from convoy._arguments import BytesLike, choice, of_type, snapshot
from convoy._key_formats import KeyData
from convoy._key_lists import RSA_KEYS, private_outputs
from convoy._keys import RsaKey
from convoy._library import RsaScheme
from convoy._results import Results, outputs

Keys: TypeAlias = RsaKey | KeyData | Iterable[RsaKey | KeyData]
SaltSize: TypeAlias = int | Literal["digest", "auto", "max"]

# As in convoy/rsa.h.
PKCS1, PSS, OAEP = 1, 2, 3
SALT_RULES = {"digest": -1, "auto": -2, "max": -3}
MOST_SALT = 2048  # The size of the largest key.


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
    handles, key_faults = RSA_KEYS.read(keys)
    inputs = snapshot("messages", messages)
    return private_outputs(
        _library.rsa_sign(scheme, b"", handles, "messages", inputs, needs_hashing), handles, key_faults
    )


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
    handles, key_faults = RSA_KEYS.read(keys)
    inputs, proofs = snapshot("messages", messages), snapshot("signatures", signatures)
    values, statuses = _library.rsa_verify(scheme, handles, inputs, proofs, prehashed)
    return Results(values, statuses, key_faults)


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
    label = label_of(label)
    scheme = encryption_scheme(padding, hash, mgf1_hash, bool(label))
    handles, key_faults = RSA_KEYS.read(keys)
    inputs = snapshot("plaintexts", plaintexts)
    return outputs(_library.rsa_encrypt(scheme, label, handles, "plaintexts", inputs, False), key_faults)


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
    label = label_of(label)
    scheme = encryption_scheme(padding, hash, mgf1_hash, bool(label))
    handles, key_faults = RSA_KEYS.read(keys)
    inputs = snapshot("ciphertexts", ciphertexts)
    return private_outputs(
        _library.rsa_decrypt(scheme, label, handles, "ciphertexts", inputs, False), handles, key_faults
    )


def label_of(label: object) -> bytes:
    if not isinstance(label, BytesLike):
        raise TypeError(f"label must be bytes-like, not {type(label).__name__}")
    return bytes(label)


def hash_name(argument: str, name: str) -> str:
    if not of_type(argument, name, str) or not name.isprintable():  # C would stop at a null character.
        raise ValueError(f"OpenSSL has no hash named {name!r}")
    return name


def hash_names(hash: str, mgf1_hash: str | None) -> tuple[str, str]:
    return hash_name("hash", hash), "" if mgf1_hash is None else hash_name("mgf1_hash", mgf1_hash)


@functools.lru_cache(typed=True)
def signature_scheme(padding: str, hash: str, mgf1_hash: str | None, salt_size: SaltSize) -> RsaScheme:
    if choice("padding", padding, {"pkcs1": PKCS1, "pss": PSS}) == PKCS1:
        if (mgf1_hash, salt_size) != (None, "digest"):
            raise ValueError("only padding='pss' takes mgf1_hash and salt_size")
        return RsaScheme(PKCS1, *hash_names(hash, None), 0)
    if isinstance(salt_size, str):
        return RsaScheme(PSS, *hash_names(hash, mgf1_hash), choice("salt_size", salt_size, SALT_RULES))
    if not 0 <= of_type("salt_size", salt_size, int) <= MOST_SALT:
        raise ValueError(f"salt_size must be from 0 to {MOST_SALT}, not {salt_size}")
    return RsaScheme(PSS, *hash_names(hash, mgf1_hash), int(salt_size))


@functools.lru_cache(typed=True)
def encryption_scheme(padding: str, hash: str, mgf1_hash: str | None, has_label: bool) -> RsaScheme:
    if choice("padding", padding, {"oaep": OAEP, "pkcs1": PKCS1}) == OAEP:
        return RsaScheme(OAEP, *hash_names(hash, mgf1_hash), 0)
    if hash != "SHA256" or mgf1_hash is not None or has_label:
        raise ValueError("only padding='oaep' takes hash, mgf1_hash and label")
    return RsaScheme(PKCS1, "", "", 0)
