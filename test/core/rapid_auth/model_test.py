"""The library agrees with the model, on the route that the environment forces.   usage: model_test.py BUILD"""

import ctypes as c
import os
import random
import re
import subprocess
import sys
import unittest

from model import Model

OK, BAD_SIGNATURE = 1, 2
BACKEND = os.environ["CONVOY_BACKEND"]
BUILD = os.environ.get("CONVOY_BUILD_DIR", sys.argv.pop(1))
convoy = c.CDLL(os.path.join(BUILD, "libconvoy.so.1"))
convoy.d2i_AutoPrivateKey.restype = convoy.convoy_ra_signer_public_key.restype = c.c_void_p
Size = c.c_size_t


class Value(c.Structure):
    _fields_ = [("data", c.c_char_p), ("size", Size)]


class Field(c.Structure):
    _fields_ = [("values", c.POINTER(Value)), ("count", Size)]


class Message(c.Structure):
    _fields_ = [("fields", c.POINTER(Value)), ("count", Size), ("signature", c.POINTER(c.c_char)), ("size", Size)]


def values(items):
    return (Value * len(items))(*(Value(item, len(item)) for item in items))


def message(fields, signature):
    return Message(values(fields), len(fields), c.create_string_buffer(signature, len(signature)), len(signature))


def counter(operation):
    """The count for this run's route."""
    route = "cpu" if BACKEND == "none" else BACKEND
    value = c.c_uint64()
    assert convoy.convoy_counter(f"{operation}.{route}".encode(), c.byref(value)) == OK
    return value.value


def openssl(*arguments, given=b""):
    return subprocess.run(["openssl", *arguments], input=given, capture_output=True, check=True).stdout


class Agreement(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.der = openssl("rsa", "-traditional", "-outform", "DER", given=openssl("genrsa", "2048"))
        numbers = re.findall(rb"INTEGER +:([0-9A-F]+)", openssl("asn1parse", "-inform", "DER", given=cls.der))
        cls.n, cls.d = int(numbers[1], 16), int(numbers[3], 16)

    def setUp(self):
        self.random = random.Random(7)

    def test_signatures_are_the_models_byte_for_byte(self):
        known = [[self.random.randbytes(size) for size in (0, 1, 200)] for _ in range(4)]
        key = c.c_void_p(convoy.d2i_AutoPrivateKey(None, c.byref(c.c_char_p(self.der)), c.c_long(len(self.der))))
        fields = (Field * 4)(*(Field(values(field), 3) for field in known))
        signer = c.c_void_p()
        before = counter("rsa_private")
        self.assertEqual(convoy.convoy_ra_signer_new(key, fields, Size(4), Size(64), None, c.byref(signer)), OK)
        self.addCleanup(convoy.convoy_ra_signer_free, signer)

        stored, size = c.create_string_buffer(306), Size(306)
        public_key = c.c_void_p(convoy.convoy_ra_signer_public_key(signer))
        self.assertEqual(convoy.convoy_ra_public_key_export(public_key, stored, c.byref(size)), OK)
        model = Model(self.n, stored.raw[-34:-2], 4)
        self.assertEqual(stored.raw, model.public_key)

        for _ in range(6):
            chosen = [self.random.choice(field) for field in known]
            signed = message(chosen, bytes(288))
            self.assertEqual(convoy.convoy_ra_sign(signer, c.byref(signed)), OK)
            self.assertEqual(signed.signature[:288], model.sign(self.d, signed.signature[:32], chosen))
        self.assertEqual(counter("rsa_private") - before, 12 + 64 + 6)

    def test_the_models_signatures_verify_with_any_number_of_fields(self):
        before = counter("rsa_public")
        for count in (1, 8, 256):
            model = Model(self.n, self.random.randbytes(32), count)
            key = c.c_void_p()
            stored = model.public_key
            self.assertEqual(convoy.convoy_ra_public_key_import(stored, Size(len(stored)), c.byref(key)), OK)
            self.addCleanup(convoy.convoy_ra_public_key_free, key)
            fields = [self.random.randbytes(self.random.randrange(600)) for _ in range(count)]
            signature = model.sign(self.d, self.random.randbytes(32), fields)
            pair = (Message * 2)(message(fields, signature), message([*fields[:-1], fields[-1] + b"\0"], signature))
            results = (c.c_int * 2)()
            self.assertEqual(convoy.convoy_ra_verify_array(key, pair, Size(2), results), OK)
            self.assertEqual(list(results), [OK, BAD_SIGNATURE])
        self.assertEqual(counter("rsa_public") - before, 6)


if __name__ == "__main__":
    unittest.main()
