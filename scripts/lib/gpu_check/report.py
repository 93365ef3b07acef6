"""Writes report.json, which is fit to be committed: it is small, and names none of the machine's folders."""

import contextlib
import hashlib
import itertools
import json
import re
from typing import Any

from . import targets
from .rig import ROOT, Json, Rig

WIDEST_LINE = 400


def tidy(value: Any, folders: list[str]) -> Any:
    """Keeps four digits of each figure, and only the last name of each absolute path."""
    if isinstance(value, dict):
        return {key: tidy(each, folders) for key, each in value.items() if each != ""}
    if isinstance(value, list):
        return [tidy(each, folders) for each in value]
    if isinstance(value, float):
        rounded = float(f"{value:.4g}")
        return int(rounded) if rounded >= 1000 else rounded
    if isinstance(value, str):
        for folder in folders:
            value = value.replace(folder, "")
        return re.sub(r"(?<![\w.)])/(?:[\w.+@-]+/)*(?=[\w.])", "", value)
    return value


def lay_out(value: Any, indent: str = "") -> str:
    """JSON in which whatever fits takes one line, so that a row of figures is a row."""
    line = json.dumps(value)
    if len(line) <= WIDEST_LINE or not isinstance(value, dict | list):
        return line
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + lay_out(each, inner) for each in value) + f"\n{indent}]"
    members = (f"{inner}{json.dumps(str(key))}: {lay_out(each, inner)}" for key, each in value.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"


class Report:
    """Is rewritten after each step, and keeps the steps of earlier runs of the same build on a like machine."""

    def __init__(self, rig: Rig) -> None:
        self.rig, self.file = rig, rig.output / "report.json"
        self.build = hashlib.sha256((rig.build / "convoy.so").read_bytes()).hexdigest()[:16]
        self.machine: Json | None = None
        self.steps: Json = {}

    def add(self, name: str, result: Json) -> None:
        if not self.steps:
            self.machine = result.pop("machine", None)
            self._adopt_earlier_steps()
        self.steps[name] = result
        # A pattern cannot tell where a path with a space in it ends.
        folders = [str(each) for each in (self.rig.build, self.rig.scratch, self.rig.output, ROOT) if " " in str(each)]
        unfinished = self.file.with_suffix(".partial")
        unfinished.write_text(lay_out(tidy(self.contents(), folders)) + "\n")
        unfinished.replace(self.file)

    def contents(self) -> Json:
        is_gpu = bool(self.rig.route) and not self.rig.is_rehearsal
        return {
            "ok": all(each["status"] in ("passed", "skipped") for each in self.steps.values()),
            "is_gpu": is_gpu,
            "warning": None if is_gpu else "No GPU ran this. Its figures say nothing about one.",
            "build": self.build,
            "machine": self.machine,
            "targets": targets.compare(self.steps, is_gpu),
            "against_cpu_code": targets.against_cpu_code(self.steps),
            "steps": self.steps,
        }

    def _adopt_earlier_steps(self) -> None:
        """A report of anything else is set aside under a name of its own."""
        if not self.file.exists():
            return
        with contextlib.suppress(ValueError, KeyError, TypeError):
            earlier = json.loads(self.file.read_text())
            if (earlier["build"], earlier["machine"]) == (self.build, tidy(self.machine, [])):
                self.steps = dict(earlier["steps"])
                return
        names = (self.file.with_suffix(f".{number}.json") for number in itertools.count(1))
        self.file.rename(next(name for name in names if not name.exists()))
