"""The package is a good guest: among threads, across forks and exits, and beside other users of OpenSSL."""

import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import convoy
import pytest
from samples import EC, RSA, counted, ecdsa, point, private

POINT, SIGNATURE = point(EC[0]), ecdsa(EC[0], b"signed")
VERIFY = f"convoy.p256_verify({POINT}, [b'signed'] * 8, [{SIGNATURE}] * 8)"


@pytest.fixture
def no_preemption():
    """Another thread then runs only when this one releases the interpreter's lock."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(interval)


def test_threads_get_their_own_answers():
    def verify(forged):
        messages = [b"forged" if index == forged else b"signed" for index in range(64)]
        return list(convoy.p256_verify(POINT, messages, [SIGNATURE] * 64))

    with counted("ecdsa_verify", 64 * 64), ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(verify, range(64)))
    assert answers == [[index != forged for index in range(64)] for forged in range(64)]


def test_other_threads_run_during_a_call_and_cannot_change_its_input(no_preemption):
    long, message = bytes(1 << 26), bytearray(b"signed")
    messages, results = [long, message], []
    caller = threading.Thread(target=lambda: results.extend(convoy.p256_verify(POINT, messages, [SIGNATURE] * 2)))
    caller.start()
    message[:] = b"forged"
    message.clear()
    messages.clear()
    assert results == []
    caller.join()
    assert results == [False, True]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_fork_waits_for_a_running_call_and_the_child_works(no_preemption):
    key = convoy.RsaKey(private(RSA[1]))
    signature = convoy.rsa_sign(key, [b""])[0]
    caller = threading.Thread(target=convoy.rsa_sign, args=(key, [b""] * 200))
    with counted("rsa_private", 200):
        caller.start()
        if (child := os.fork()) == 0:
            try:
                with counted("rsa_private", 1):
                    assert convoy.rsa_sign(key, [b""]) == [signature]
                os._exit(0)
            finally:
                os._exit(1)
    caller.join()
    assert os.waitpid(child, 0)[1] == 0


def test_exit_is_clean_while_daemon_threads_call(plain):
    program = f"""
import convoy, threading, time
key = convoy.RsaKey({private(RSA[0])})
def work(count):
    while True: convoy.rsa_sign(key, [b""] * count)
for count in (1, 1, 500): threading.Thread(target=work, args=[count], daemon=True).start()
time.sleep(0.05)
"""
    assert plain.run(sys.executable, "-c", program).output == ""


@pytest.mark.parametrize("imports", ["convoy, ssl, jwt", "ssl, hashlib, jwt, convoy"])
def test_convoy_that_the_host_configures_serves_the_package(plain, build, tmp_path, imports):
    shutil.copy(build / "convoy.so", tmp_path / "installed.so")
    configuration = (build / "convoy.cnf").read_text().replace(str(build / "convoy.so"), str(tmp_path / "installed.so"))
    (tmp_path / "host.cnf").write_text(configuration + "\n[convoy_sect]\noperations = ecdsa_verify\n")
    program = f"""
import {imports}
ssl.create_default_context()
assert {VERIFY} and convoy.rsa_sign({private(RSA[0])}, [b""] * 8)
assert "libconvoy" not in open("/proc/self/maps").read()
"""
    outcome = plain.but(OPENSSL_CONF=tmp_path / "host.cnf").run(sys.executable, "-c", program)
    (counters,) = outcome.processes
    assert counters["ecdsa_verify.vector"] == counters["rsa_private.cpu"] == counters["cpu_because.disabled"] == 8


def test_package_needs_neither_cryptography_nor_pyjwt(plain):
    program = f"import sys; sys.modules.update(cryptography=None, jwt=None); import convoy; assert {VERIFY}"
    assert plain.run(sys.executable, "-c", program).offloaded == {"ecdsa_verify": 8}


def test_bad_setting_is_named(plain):
    outcome = plain.but(CONVOY_BACKEND="abacus").run(sys.executable, "-c", f"import convoy; {VERIFY}", status=1)
    last_line = outcome.output.splitlines()[-1]
    assert last_line.startswith("RuntimeError") and "abacus" in last_line
