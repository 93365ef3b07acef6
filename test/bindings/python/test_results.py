"""Results act as a sequence, in which exactly the successes are true."""

import pickle

import convoy
import pytest
from samples import EC, ESTATE, RSA, ecdsa, point, private


@pytest.fixture(scope="module")
def results():
    keys = [point(EC[0]), point(EC[1]), {"kty": "OKP"}, point(EC[0])]
    return convoy.p256_verify(keys, [b""] * 4, [ecdsa(EC[0], b"")] * 4)


def test_verdicts_are_plain_booleans(results):
    assert results[0] is True and results[1] is False and results[-1] is True
    assert results == [True, False, False, True] and results != [True] * 4
    assert (len(results), sum(results), results.index(False)) == (4, 2, 1)


def test_whole_is_true_only_if_it_has_items_and_all_succeeded(results):
    assert [bool(part) for part in (results, results[::3], results[1:2], results[:0])] == [False, True, False, False]


def test_only_the_status_of_a_success_is_true(results):
    assert [status for status in convoy.Status if status] == [convoy.Status.OK]
    assert results.status(1) is convoy.Status.BAD_SIGNATURE


def test_reasons_follow_their_items(results):
    assert [results.reason(0), results.reason(1)] == [None, "the signature is not valid"]
    assert "'kty'" in results.reason(2)
    assert results.reason(-2) == results[::-1].reason(1) == pickle.loads(pickle.dumps(results)).reason(2)
    with pytest.raises(IndexError):
        results.reason(4)


def test_empty_plaintext_is_true():
    block, key = bytes(16), convoy.RsaKey(private(RSA[0]))
    opened = convoy.estate_open(ESTATE, block, [block], convoy.estate_seal(ESTATE, block, [block], [b""]))
    for results in (opened, convoy.rsa_decrypt(key, convoy.rsa_encrypt(key, [b""]))):
        assert results == [b""] and isinstance(results[0], bytes) and all(results)
        assert repr(results) == "<Results: 1 of 1 succeeded>"
