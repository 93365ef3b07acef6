"""What an H100 is expected to reach, and how the measurements compare."""

from collections.abc import Callable
from dataclasses import dataclass

from .rig import Json

Figure = Callable[[Json], float | None]


def gpu_rows(steps: Json, operation: str, path: str, size: int | None) -> list[Json]:
    """Without a GPU's part in it, a row is no figure of the GPU's."""
    rows = steps.get("bench", {}).get("results", {}).get("rows", [])
    wanted = [row for row in rows if (row["operation"], row["path"], row["hardware"]) == (operation, path, "gpu")]
    return [row for row in wanted if size in (None, row["at_once"])]


def rate(operation: str, path: str, size: int | None = None) -> Figure:
    return lambda steps: max((row["per_second"] for row in gpu_rows(steps, operation, path, size)), default=None)


def milliseconds(operation: str, size: int) -> Figure:
    return lambda steps: next((1e3 * row["p50_seconds"] for row in gpu_rows(steps, operation, "array", size)), None)


def speed_up(name: str) -> Figure:
    def figure(steps: Json) -> float | None:
        run = steps.get("speed", {}).get("runs", {}).get(name, {})
        return float(run["with_convoy"] / run["one_core"]) if run.get("status") == "passed" else None

    return figure


@dataclass
class Target:
    name: str
    figure: Figure
    least: float | None = None  # What the design needs.
    goal: float | None = None  # What tuning aims for.
    most: float | None = None


TARGETS = [
    Target("P-256, new keys, kernel alone, per second", rate("ecdsa-new-keys", "kernel"), 15e6, 25e6),
    Target("P-256, new keys, batch API, per second", rate("ecdsa-new-keys", "array"), goal=20e6),
    Target("P-256, repeated keys, kernel alone, per second", rate("ecdsa-repeated-keys", "kernel"), goal=100e6),
    Target("P-256, repeated keys, batch API, per second", rate("ecdsa-repeated-keys", "array"), goal=40e6),
    Target("P-256, openssl speed, times one core", speed_up("ecdsa"), 20, 30),
    Target("P-256, openssl speed, shared descriptor, times one core", speed_up("ecdsa-shared"), goal=100),
    Target("RSA-2048 private, kernel alone, per second", rate("rsa2048-private", "kernel"), 1e6, 1.8e6),
    Target("RSA-2048 private, batch API, per second", rate("rsa2048-private", "array"), goal=1.5e6),
    Target("RSA-2048 private, an array of 256, milliseconds", milliseconds("rsa2048-private", 256), most=1.5),
    Target("RSA-2048 private, openssl speed, times one core", speed_up("rsa2048"), 75, 100),
    Target("RSA-4096 private, kernel alone, per second", rate("rsa4096-private", "kernel"), goal=220e3),
    Target("RSA-4096 private, batch API, per second", rate("rsa4096-private", "array"), goal=200e3),
    Target("RSA-4096 private, openssl speed, times one core", speed_up("rsa4096"), goal=300),
    *(
        Target(f"{variant}, a million messages, per second", rate(variant, "array", 1_000_000), 20e6)
        for variant in ("estate-tweaes-128", "sestate-tweaes-128-6", "estate-twegift-128")
    ),
]


def compare(steps: Json, is_gpu: bool) -> list[Json]:
    """One entry for each bound. `met` is null where no GPU was measured."""
    entries = []
    for target in TARGETS:
        measured = target.figure(steps) if is_gpu else None
        for kind, bound in (("least", target.least), ("goal", target.goal), ("most", target.most)):
            if bound is not None:
                met = None if measured is None else measured <= bound if kind == "most" else measured >= bound
                entries.append({"name": target.name, "kind": kind, "h100": bound, "measured": measured, "met": met})
    return entries


def table(entries: list[Json]) -> str:
    verdicts = {True: "met", False: "MISSED", None: "not measured on the GPU"}
    lines = [f"{'':56} {'measured':>14} {'for an H100':>20}"]
    for each in entries:
        measured = "" if each["measured"] is None else f"{each['measured']:,.1f}"
        lines.append(
            f"{each['name']:56} {measured:>14} {each['kind']:>6} {each['h100']:13,.1f}  {verdicts[each['met']]}"
        )
    return "\n".join(lines)
