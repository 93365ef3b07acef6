"""Rapid Authentication from its definition alone, as an independent check on the library."""

import hashlib
import math
import struct

E = 65537


class Model:
    def __init__(self, n, rbar, field_count):
        self.n, self.k, self.field_count = n, (n.bit_length() + 7) // 8, field_count
        body = struct.pack(">H", self.k) + n.to_bytes(self.k, "big") + struct.pack(">I32sH", E, rbar, field_count)
        self.id = hashlib.sha256(b"RA-v1" + body).digest()
        self.public_key = b"CONVOYRA\0\1" + body

    def hash(self, x):
        return int.from_bytes(hashlib.shake_256(self.id + x).digest(self.k + 16), "big") % self.n

    def product(self, r, fields):
        hashes = [self.hash(struct.pack(">BHI", 1, i, len(m)) + m) for i, m in enumerate(fields)]
        return self.hash(b"\0" + r) * math.prod(hashes) % self.n

    def sign(self, d, r, fields):
        return r + pow(self.product(r, fields), d, self.n).to_bytes(self.k, "big")
