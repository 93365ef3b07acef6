"""Keys and signatures from `cryptography`, which has its own OpenSSL, and a check of the route."""

import contextlib
import datetime
import os
from collections import Counter

import convoy
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from programs import HAS_AVX2

EC = [ec.derive_private_key(secret, ec.SECP256R1()) for secret in (0xC0FFEE, 0xBEEF, 0xFACADE)]
RSA = [rsa.generate_private_key(65537, bits) for bits in (1024, 2048)]
ESTATE = "ESTATE-TWEGIFT-128"


def public(key, encoding=Encoding.PEM, form=PublicFormat.SubjectPublicKeyInfo):
    return key.public_key().public_bytes(encoding, form)


def private(key, encoding=Encoding.PEM, form=PrivateFormat.PKCS8, encryption=None):
    return key.private_bytes(encoding, form, encryption or NoEncryption())


def point(key):
    return public(key, Encoding.X962, PublicFormat.UncompressedPoint)


def certificate(key):
    name, day = x509.Name.from_rfc4514_string("CN=sample"), datetime.datetime(2020, 1, 1)
    return x509.CertificateBuilder(name, name, key.public_key(), 1, day, day).sign(EC[2], hashes.SHA256())


def ecdsa(key, message):
    return key.sign(message, ec.ECDSA(hashes.SHA256()))


def statuses(results):
    return [results.status(index).name for index in range(len(results))]


@contextlib.contextmanager
def counted(operation, count):
    """That many calls take the route that the environment names."""
    route = os.environ["CONVOY_BACKEND"]
    if operation == "ecdsa_sign" and route != "none":  # Its keys never go to a GPU.
        route = "vector" if HAS_AVX2 else "cpu"
    if route == "none" or (route, operation) == ("vector", "estate"):
        route = "cpu"
    before = Counter(convoy.counters())
    yield
    counters = Counter(convoy.counters()) - before
    assert counters[f"{operation}.{route}"] == count, counters
