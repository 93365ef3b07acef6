"""OpenSSL's ssl_test. Some of its cases fail on a distribution's library, so each is compared with a baseline."""

import re
from collections import Counter

import pytest


@pytest.fixture
def ssl_test(plain, programs, source, configurations):
    """Returns the outcome, and whether each case passed."""
    host = plain.but(TEST_CERTS_DIR=source / "test/certs", CTLOG_FILE=source / "test/ct/log_list.cnf")

    def ssl_test(configuration, file):
        path = source / "test/ssl-tests" / file
        outcome = host.run(programs / "ssl_test", path, "default", configurations[configuration], status=None)
        verdicts = re.findall(r"^\s*(ok|not ok) \d+ - iteration", outcome.output, re.MULTILINE)
        assert len(verdicts) == int(re.search(r"num_tests = (\d+)", path.read_text())[1]), outcome.output
        return outcome, [verdict == "ok" for verdict in verdicts]

    return ssl_test


def test_each_case_ends_as_it_does_in_the_baseline(ssl_test, source):
    files = sorted(path.name for path in (source / "test/ssl-tests").glob("*.cnf"))
    offloaded, passed, failed = Counter(), 0, 0
    for file in files:
        convoy, verdicts = ssl_test("convoy", file)
        assert verdicts == ssl_test("baseline", file)[1], f"{file}:\n{convoy.output}"
        offloaded += convoy.offloaded
        passed, failed = passed + verdicts.count(True), failed + verdicts.count(False)
    print(f"\nssl_test: {passed} cases pass and {failed} fail either way; {convoy.route} answered {dict(offloaded)}")
    assert offloaded.keys() == {"ecdsa_sign", "ecdsa_verify", "rsa_public", "rsa_private"}


def test_sabotage_fails_cases_that_pass_in_the_baseline(ssl_test):
    assert all(ssl_test("baseline", "01-simple.cnf")[1])
    assert not all(ssl_test("sabotaged", "01-simple.cnf")[1])
