"""Writes report.json, which is fit to be committed: it is small, and names none of the machine's folders."""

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


def write(rig: Rig, steps: Json) -> Json:
    is_gpu = bool(rig.route) and not rig.is_rehearsal
    devices = dict(steps["devices"])
    report = {
        "ok": all(each["status"] in ("passed", "skipped") for each in steps.values()),
        "is_gpu": is_gpu,
        "warning": None if is_gpu else "No GPU ran this. Its figures say nothing about one.",
        "machine": devices.pop("machine", None),
        "targets": targets.compare(steps, is_gpu),
        "against_cpu_code": targets.against_cpu_code(steps),
        "steps": steps | {"devices": devices},
    }
    # A pattern cannot tell where a path with a space in it ends.
    folders = [str(folder) for folder in (rig.build, rig.scratch, rig.output, ROOT) if " " in str(folder)]
    (rig.output / "report.json").write_text(lay_out(tidy(report, folders)) + "\n")
    return report
