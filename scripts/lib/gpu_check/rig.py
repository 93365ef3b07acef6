"""Runs the programs of a build folder, wherever that is now, and never past the deadline."""

import contextlib
import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parents[3]
EMULATOR = Path("test/emulator")
SPARE = ROOT / "spare"  # In a pack: libraries and an openssl command, for a machine that lacks its own.
LOOK_EVERY = 0.25  # Seconds between looks at a running program.


def find_vectors() -> Path | None:
    places = [os.environ.get("CONVOY_VECTORS"), ROOT / "vectors", ROOT.parent / "shared/vectors"]
    return next((Path(place).resolve() for place in places if place and Path(place).is_dir()), None)


@dataclass
class Outcome:
    status: str  # "passed", "failed" or "timed out".
    output: str
    errors: str
    seconds: float = 0

    def summary(self) -> Json:
        """Only the end of a failure's output, since failures.txt has all of it."""
        log = {} if self.status == "passed" else {"log": self.output[-300:] + self.errors[-300:]}
        return {"status": self.status} | log


def overall(parts: Iterable[Json]) -> str:
    statuses = {part["status"] for part in parts}
    return next((status for status in ("failed", "timed out", "passed") if status in statuses), "skipped")


def end(process: "subprocess.Popen[str]") -> None:
    """It is not waited for: a process stuck in a driver may never end."""
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


class Rig:
    def __init__(
        self, build: Path, scratch: Path, output: Path, is_rehearsal: bool, openssl: Path | None = None
    ) -> None:
        self.build, self.scratch, self.output, self.is_rehearsal = build, scratch, output, is_rehearsal
        self.convoy, self.openssl = build / "convoy", openssl
        self.cores = len(os.sched_getaffinity(0))
        self.deadline = time.monotonic()
        self.route = ""  # That of the GPU, once it has been found.
        self.runs_first_cases = False  # Whether each test program stops after its first case.
        self.has_cpu_code = False  # Whether this processor runs the route `vector`.
        self.background = contextlib.ExitStack()  # Ends the programs that last for the whole run.
        self._failures = output / "failures.txt"
        self._failures_lock = threading.Lock()
        self.borrowed = scratch / "libraries"  # Links to the spare libraries that this machine needs.
        self.borrowed.mkdir()
        self.staged_build = self._stage_build()
        self.environment = self._make_environment()

    def _stage_build(self) -> Path:
        """A twin of the build folder, made of links, whose convoy.cnf names the module where it is now."""
        staged = self.scratch / "build"
        staged.mkdir()
        for entry in self.build.iterdir():
            if entry.name != "convoy.cnf":
                (staged / entry.name).symlink_to(entry)
        module = re.sub(r'["\\]', r"\\\g<0>", str(self.build / "convoy.so"))
        original = (self.build / "convoy.cnf").read_text()
        (staged / "convoy.cnf").write_text(re.sub(r"(?m)^module = .*", lambda _: f'module = "{module}"', original))
        return staged

    def _make_environment(self) -> dict[str, str]:
        inherited = os.environ.get("LD_LIBRARY_PATH", "").split(":")  # It may lead to the real driver.
        libraries = [str(self.build), str(self.borrowed)]
        libraries += [each for each in inherited if each and not Path(each).match(str(EMULATOR))]
        variables = {"CONVOY_BUILD_DIR": str(self.staged_build), "OPENSSL_CONF": os.devnull}
        # NVIDIA's OpenCL compiles each module once if it can keep the result, but the home folder may be read-only.
        variables["CUDA_CACHE_PATH"] = os.environ.get("CUDA_CACHE_PATH", str(self.scratch / "compiled"))
        if vectors := find_vectors():
            variables["CONVOY_VECTORS"] = str(vectors)
        if self.is_rehearsal:
            libraries.insert(0, str(self.build / EMULATOR))
            variables |= {"CONVOY_EMULATOR_CAPABILITY": "90", "CONVOY_DEADLINE_MS": "600000"}
        return {**os.environ, **variables, "LD_LIBRARY_PATH": ":".join(libraries)}

    def forced(self, route: str = "") -> dict[str, str]:
        """The variables that send every call to the GPU, so that no figure owes anything to the CPU code."""
        return {"CONVOY_BACKEND": route or self.route, "CONVOY_CROSSOVER": "1"}

    def start(self, *words: str | Path, **variables: str) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            words,
            env=self.environment | variables,
            cwd=self.scratch,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        )

    def run(self, *words: str | Path, **variables: str) -> Outcome:
        return self.run_until(None, *words, **variables)

    def run_until(self, enough: str | None, *words: str | Path, **variables: str) -> Outcome:
        """Once its errors match the pattern `enough`, the program is asked to end, and counts as having passed."""
        start = time.monotonic()
        if start >= self.deadline:
            return Outcome("timed out", "", "not started: the step's time was used up")
        process, status, has_enough = self.start(*words, **variables), "", False
        try:
            while not status:
                try:
                    output, errors = process.communicate(timeout=LOOK_EVERY)
                    status = "passed" if process.returncode == 0 or has_enough else "failed"
                except subprocess.TimeoutExpired as late:
                    output, errors = ((text or b"").decode(errors="replace") for text in (late.stdout, late.stderr))
                    status = "timed out" if time.monotonic() >= self.deadline else ""
                    if enough and not has_enough and re.search(enough, errors):
                        has_enough = True
                        process.terminate()
        finally:
            end(process)
        if status != "passed":
            command = " ".join([*(f"{name}={value}" for name, value in variables.items()), *map(str, words)])
            with self._failures_lock, self._failures.open("a") as file:
                file.write(f"==== {status}: {command}\n{output[-100_000:]}{errors[-50_000:]}\n")
        return Outcome(status, output, errors, round(time.monotonic() - start, 1))
