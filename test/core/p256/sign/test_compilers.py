"""What only a second compiler can show of signing: all that it can call, and that Clang adds no branch on a secret."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[4]
SECRET_SOURCES = [ROOT / "core/p256/sign/signatures.cpp", ROOT / "core/p256/cpu/euclid.cpp"]
AVX2, IFMA = (ROOT / f"core/p256/sign/{name}_signing.cpp" for name in ("avx2", "ifma"))
HERE = Path(__file__).parent

# Of mangled names: p256::sign, and the functions of SigningLanes that it calls.
ENTRY_POINTS = re.compile(r"^_ZN6convoy4p2564signE|^_ZNK6convoy4p256\d+(Lone|Batch)LanesI.*E(4hash|8multiply)ESt4span")
MAKES_VIRTUAL_CALLS = "sign_leaving_traces"


def clang(*words):
    command = [os.environ["CONVOY_TEST_CLANG"], "-std=c++20", "-w", f"-I{ROOT}", f"-I{ROOT / 'include'}", *words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def functions_in(source):
    """Their bodies in LLVM's language, by name, before any is inlined."""
    text = clang("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-", source)
    return dict(re.findall(r"(?ms)^define [^@]*@\"?([^\"(]+)\"?\((.*?)^}", text))


@pytest.fixture(scope="module")
def functions():
    return {name: body for source in [*SECRET_SOURCES, AVX2, IFMA] for name, body in functions_in(source).items()}


def reached_in(functions):
    reached, waiting = set(), [name for name in functions if ENTRY_POINTS.search(name)]
    assert len(waiting) == 1 + 2 * 2 * 2
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += re.findall(r"@\"?([\w$.]+)", functions.get(name, ""))
    return reached


def variable_time_among(names):
    return [name for name in names if re.search(r"_var[A-Z]", name)]


def test_signing_reaches_no_var_function(functions):
    reached = reached_in(functions)
    assert any("SafeGcd4step" in name for name in reached) and any("add_with_slope" in name for name in reached)
    assert variable_time_among(reached) == []

    # The graph is whole: it has no calls through pointers but those to the entry points, and no unread code of ours.
    indirect = {name for name in reached if re.search(r"(call|invoke) [^@\n]* %\w+\(", functions.get(name, ""))}
    assert all(MAKES_VIRTUAL_CALLS in name for name in indirect) and indirect
    unread = {name for name in reached - functions.keys() if re.match(r"_ZNK?6convoy(?!.*\dk[A-Z])", name)}
    assert all(re.search("wipe_registers|take_scratch|ScratchRelease", name) for name in unread), unread


def test_a_planted_var_call_is_found(functions, tmp_path):
    planted = tmp_path / "signatures.cpp"
    text, changes = re.subn(r"(U256 key = .*;)", r"\1 bit_length_var(key);", SECRET_SOURCES[0].read_text())
    planted.write_text(text)
    assert changes == 1 and len(variable_time_among(reached_in(functions | functions_in(planted)))) == 1


def test_valgrind_finds_no_leak_in_what_clang_makes(tmp_path):
    """The linker takes each function from the first file that has it, so only tables are left to the libraries."""
    program = tmp_path / "constant_time"
    sources = [*SECRET_SOURCES, AVX2, HERE / "stand_in_signing.cpp", HERE / "constant_time.cpp"]
    apart = "-DIfmaStandIn=ClangsStandIn"  # The two compilers pass its vectors differently.
    clang("-O2", "-fPIC", apart, *sources, *os.environ["CONVOY_TEST_LIBRARIES"].split(":"), "-o", program)
    valgrind = [os.environ["CONVOY_TEST_VALGRIND"], "--quiet", "--error-exitcode=1", program]
    subprocess.run(valgrind, check=True)
    leaking = subprocess.run([*valgrind, "leak"], check=False, capture_output=True, text=True)
    assert "depends on uninitialised value" in leaking.stderr
