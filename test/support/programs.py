"""Runs programs and servers, and reads the counters that Convoy writes as their processes exit."""

import contextlib
import itertools
import json
import os
import signal
import socket
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

LOOPBACK = "127.0.0.1"
PATIENCE = 120  # Seconds. An OpenCL driver may first have to compile the kernels.
OPERATIONS = ("ecdsa_verify", "rsa_public", "rsa_private", "estate", "ecdsa_sign")
HAS_AVX2, HAS_IFMA = (flag in Path("/proc/cpuinfo").read_text().split() for flag in ("avx2", "avx512ifma"))
ROUTES = ("cuda", "opencl", "vector", "service", "cpu")


def counters_in(line):
    """Those of a line that the `stats` setting wrote."""
    return Counter({name: value for name, value in json.loads(line).items() if name not in ("time", "pid", "program")})


@dataclass
class Outcome:
    """How a program ended. `processes` has the counters of each of its processes that had loaded Convoy."""

    status: int
    output: str
    processes: list[Counter]
    route: str

    @property
    def counters(self):
        return sum(self.processes, Counter())

    def answered(self, operation):
        """The calls of an operation, on all routes."""
        return sum(self.counters[f"{operation}.{route}"] for route in ROUTES)

    def route_of(self, operation):
        """ECDSA signing has no route but the vector code, which needs AVX2."""
        if operation != "ecdsa_sign":
            return self.route
        return "vector" if HAS_AVX2 and self.route != "none" else "cpu"

    @property
    def offloaded(self):
        """The calls of each operation that took the route. No other call may have been one that it could take."""
        counters = self.counters
        assert self.processes, f"Convoy was not loaded, or the program did not exit cleanly:\n{self.output}"
        on_cpu = sum(counters[f"{operation}.cpu"] for operation in OPERATIONS if self.route_of(operation) != "cpu")
        assert on_cpu == counters["cpu_because.unsupported"] + counters["cpu_because.confirmation"], counters
        assert counters["device_faults"] == 0, counters
        return +Counter({name: counters[f"{name}.{self.route_of(name)}"] for name in OPERATIONS})


class Program:
    """A program that has been started, in a process group of its own."""

    def __init__(self, words, environment, files: Path, given=b""):
        self.route = "service" if "CONVOY_SERVICE" in environment else environment.get("CONVOY_BACKEND", "auto")
        self._counts_on_stderr = environment.get("CONVOY_STATS") == "stderr"
        self._log, self._stats = files.with_suffix(".log"), files.with_suffix(".stats")
        self._stats.touch()
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [str(word) for word in words],
                env={"CONVOY_STATS": str(self._stats), **environment},
                cwd=files.parent,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.process.stdin.write(given)
        self.process.stdin.flush()

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    @property
    def exited_processes(self):
        lines = self._stats.read_text().splitlines()
        if self._counts_on_stderr:
            lines = [line for line in self.output.splitlines() if line.startswith("{")]
        return [counters_in(line) for line in lines]

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.process.poll() is None and time.monotonic() < deadline, self.output
            time.sleep(0.01)

    def finish(self, by_signal=None):
        if by_signal:
            self.process.send_signal(by_signal)
        return Outcome(self.process.wait(PATIENCE), self.output, self.exited_processes, self.route)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        if self.process.returncode != 0:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process.stdin.close()


class Host:
    """An environment for programs, which run in `folder`."""

    _numbers = itertools.count()

    def __init__(self, folder: Path, openssl_command, **variables):
        self.folder, self.openssl_command, self._variables = folder, openssl_command, variables

    def but(self, **variables):
        """The same host with other variables. None removes one."""
        return Host(self.folder, self.openssl_command, **self._variables | variables)

    def unforced(self):
        """With Convoy's default settings, and this machine's own drivers."""
        return self.but(CONVOY_BACKEND=None, CONVOY_CROSSOVER=None, CONVOY_DEADLINE_MS=None, LD_LIBRARY_PATH=None)

    def start(self, *words, given=b""):
        variables = {**os.environ, **self._variables}
        environment = {name: str(value) for name, value in variables.items() if value is not None}
        return Program(words, environment, self.folder / f"program-{next(self._numbers)}", given)

    def run(self, *words, given=b"", status=0):
        """Runs a program to its end. A `status` of None accepts any."""
        with self.start(*words, given=given) as program:
            program.process.stdin.close()
            outcome = program.finish()
        assert status in (None, outcome.status), f"{words} gave {outcome.status}:\n{outcome.output}"
        return outcome

    def openssl(self, *parts, **options):
        """Strings are split into words, and paths are not: `openssl("x509 -noout -in", path)`."""
        return self.run(self.openssl_command, *words_of(parts), **options)


def words_of(parts):
    return [word for part in parts for word in (part.split() if isinstance(part, str) else [part])]


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
