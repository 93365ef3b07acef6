"""Makes PyJWT compute ES256, RS256 and PS256 signatures with Convoy: call `convoy.jwt.register()` once.

PyJWT still reads the keys, parses the tokens and checks their claims. It also answers whatever Convoy cannot, such as a
key in an HSM, so that no answer or exception changes. This module needs `PyJWT[crypto]`.
"""

import contextlib
from collections.abc import Callable
from typing import Any, ClassVar

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from jwt import algorithms as pyjwt

from convoy import _library
from convoy._key_cache import KeyCache
from convoy._key_formats import is_key_object
from convoy._key_lists import P256_KEYS, RSA_KEYS, KeyReader
from convoy._openssl import Key
from convoy._results import Status
from convoy._rsa import signature_scheme

__all__ = ["ECAlgorithm", "RSAAlgorithm", "RSAPSSAlgorithm", "register"]

_VERDICTS = {bytes([Status.OK.value]): True, bytes([Status.BAD_SIGNATURE.value]): False}


def register() -> None:
    """Switches Convoy on for `jwt.encode` and `jwt.decode`, and for every PyJWT, PyJWS and PyJWK that is made later."""
    for name, algorithm in _algorithms().items():
        # An algorithm that the program has removed or replaced stays so.
        with contextlib.suppress(NotImplementedError):
            if type(jwt.get_algorithm_by_name(name)).__module__ == pyjwt.__name__:
                jwt.unregister_algorithm(name)
                jwt.register_algorithm(name, algorithm)
    # Those objects never see the registered algorithms, and a PyJWKClient gives each key as a PyJWK.
    for module in (jwt.api_jws, jwt.api_jwk):
        vars(module)["get_default_algorithms"] = lambda: pyjwt.get_default_algorithms() | _algorithms()


def _algorithms() -> dict[str, pyjwt.Algorithm]:
    es256 = ECAlgorithm(SHA256)
    es256.expected_curve = ec.SECP256R1  # Older versions of PyJWT do not take it as an argument.
    return {"ES256": es256, "RS256": RSAAlgorithm(SHA256), "PS256": RSAPSSAlgorithm(SHA256)}


def _loaded(key: Any, cache: KeyCache[Any], load: Callable[[Any], Any]) -> Any:
    """PyJWT would parse a PEM key again for each token, which takes far longer than the signature."""
    if type(key) not in (str, bytes):
        return key
    if (loaded := cache.find(key)) is None:
        loaded = load(key)
        cache.keep(key, loaded, is_private=hasattr(loaded, "sign"))
    return loaded


def _handle_of(key: Any, reader: KeyReader) -> Key | None:
    try:
        return reader.read_one(key) if is_key_object(key) else None
    except ValueError:
        return None


class ECAlgorithm(pyjwt.ECAlgorithm):
    """PyJWT's class, with Convoy for P-256 and SHA-256."""

    _keys: ClassVar[KeyCache[Any]] = KeyCache()

    def prepare_key(self, key: Any) -> Any:
        return super().prepare_key(_loaded(key, self._keys, super().prepare_key))

    def sign(self, msg: bytes, key: Any) -> bytes:
        if self.hash_alg is SHA256 and (handle := _handle_of(key, P256_KEYS)):
            (signature,), _ = _library.p256_sign(handle, (msg,), False, False)
            if signature:
                return signature
        return super().sign(msg, key)

    def verify(self, msg: bytes, key: Any, sig: bytes) -> bool:
        if self.hash_alg is SHA256 and (handle := _handle_of(key, P256_KEYS)):
            _, status = _library.p256_verify(handle, (msg,), (sig,), False, False)
            if status in _VERDICTS:
                return _VERDICTS[status]
        return super().verify(msg, key, sig)


class RSAAlgorithm(pyjwt.RSAAlgorithm):
    """PyJWT's class, with Convoy for SHA-256."""

    _keys: ClassVar[KeyCache[Any]] = KeyCache()
    _scheme = signature_scheme("pkcs1", "SHA256", None, "digest")

    def prepare_key(self, key: Any) -> Any:
        return super().prepare_key(_loaded(key, self._keys, super().prepare_key))

    def sign(self, msg: bytes, key: Any) -> bytes:
        if self.hash_alg is SHA256 and (handle := _handle_of(key, RSA_KEYS)):
            (signature,), _ = _library.rsa_sign(self._scheme, b"", handle, "msg", (msg,), True)
            if signature:
                return signature
        return super().sign(msg, key)

    def verify(self, msg: bytes, key: Any, sig: bytes) -> bool:
        if self.hash_alg is SHA256 and (handle := _handle_of(key, RSA_KEYS)) and not handle.is_private:
            _, status = _library.rsa_verify(self._scheme, handle, (msg,), (sig,), False)
            if status in _VERDICTS:
                return _VERDICTS[status]
        return super().verify(msg, key, sig)


class RSAPSSAlgorithm(RSAAlgorithm, pyjwt.RSAPSSAlgorithm):
    """PyJWT's class, with Convoy for SHA-256."""

    _scheme = signature_scheme("pss", "SHA256", None, "digest")
