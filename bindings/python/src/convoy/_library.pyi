from collections.abc import Callable
from typing import TypeAlias

from convoy._key_lists import Handles
from convoy._results import Answer

_Items: TypeAlias = tuple[object, ...]
_Verdicts: TypeAlias = tuple[tuple[bool, ...], bytes]
# The scheme, label, keys, the name of the inputs, the inputs, and whether to hash them.
_RsaTransform: TypeAlias = Callable[[RsaScheme, bytes, Handles, str, _Items, bool], Answer]
# The variant, keys, nonces, inputs and associated data.
_Estate: TypeAlias = Callable[[int, object, _Items, _Items, object], Answer]

version: str
rsa_sign: _RsaTransform
rsa_encrypt: _RsaTransform
rsa_decrypt: _RsaTransform
estate_seal: _Estate
estate_open: _Estate

class RsaScheme:
    def __init__(self, padding: int, hash: str, mgf1_hash: str, salt_size: int, /) -> None: ...

def status_text(status: int, /) -> str: ...
def counters() -> dict[str, int]: ...
def p256_sign(keys: Handles, messages: _Items, is_prehashed: bool, is_der: bool, /) -> Answer: ...
def p256_verify(
    keys: Handles, messages: _Items, signatures: _Items, is_prehashed: bool, is_der: bool, /
) -> _Verdicts: ...
def rsa_verify(
    scheme: RsaScheme, keys: Handles, messages: _Items, signatures: _Items, is_prehashed: bool, /
) -> _Verdicts: ...
