"""What an H100 is expected to reach, and how the measurements compare with that and with Convoy's CPU code."""

from collections.abc import Callable

from .openssl_speed import MOSTLY
from .rig import Json

Figure = Callable[[Json], float | None]


def best_rate(rows: list[Json], operation: str, path: str, hardware: str) -> float | None:
    """Over all sizes. A row's hardware is "gpu" only if a GPU had a part in it."""
    wanted = (operation, path, hardware)
    matching = [row for row in rows if (row["operation"], row["path"], row["hardware"]) == wanted]
    return max((row["per_second"] for row in matching), default=None)


def rows_of(steps: Json, *names: str) -> list[Json]:
    return [row for name in names for row in steps.get(name, {}).get("rows", [])]


def rate(operation: str, path: str) -> Figure:
    return lambda steps: best_rate(rows_of(steps, "headline", "bench"), operation, path, "gpu")


def times_one_core(operation: str, *descriptors: str) -> Figure:
    """The best run of `openssl speed` with one of these values of `wait_descriptor`, in which the GPU did the work."""

    def figure(steps: Json) -> float | None:
        runs = [
            steps.get(step, {}).get("runs", {}).get(each, {}) for step in ("speed", "routing") for each in descriptors
        ]
        counted = [run for run in runs if run.get("status") == "passed" and run["gpu_share"][operation] >= MOSTLY]
        return max((run["times_one_core"][operation] for run in counted), default=None)

    return figure


TARGETS: list[tuple[str, Figure, float]] = [
    ("P-256, new keys, kernel alone, per second", rate("ecdsa-new-keys", "kernel"), 35e6),
    ("P-256, new keys, batch API, per second", rate("ecdsa-new-keys", "array"), 25e6),
    ("P-256, repeated keys, kernel alone, per second", rate("ecdsa-repeated-keys", "kernel"), 140e6),
    ("P-256, repeated keys, batch API, per second", rate("ecdsa-repeated-keys", "array"), 40e6),
    ("P-256, openssl speed, shared descriptor, times one core", times_one_core("ecdsa_verify", "shared"), 100),
    ("RSA-2048 private, kernel alone, per second", rate("rsa2048-private", "kernel"), 1.8e6),
    ("RSA-2048 private, batch API, per second", rate("rsa2048-private", "array"), 1.2e6),
    ("RSA-2048 private, openssl speed, times one core", times_one_core("rsa_private", "per_job", "shared"), 100),
    *(
        (f"{variant}, 80 bytes, batch API, per second", rate(variant, "array"), 20e6)
        for variant in ("estate-tweaes-128", "sestate-tweaes-128-6", "estate-twegift-128")
    ),
]


def compare(steps: Json, is_gpu: bool) -> list[Json]:
    """`met` is null where no GPU was measured."""
    entries = []
    for name, figure, target in TARGETS:
        measured = figure(steps) if is_gpu else None
        met = None if measured is None else measured >= target
        entries.append({"name": name, "h100": target, "measured": measured, "met": met})
    return entries


def against_cpu_code(steps: Json) -> list[Json]:
    """Each side's best rate. `with_gpu` is null where the GPU was not measured."""
    entries, rows = [], rows_of(steps, "cpu")
    for operation, path in dict.fromkeys((row["operation"], row["path"]) for row in rows):
        without, with_gpu = best_rate(rows, operation, path, "cpu"), rate(operation, path)(steps)
        ratio = with_gpu / without if with_gpu and without else None
        entries.append(
            {"operation": operation, "path": path, "cpu_code": without, "with_gpu": with_gpu, "ratio": ratio}
        )
    return entries


def table(entries: list[Json], comparisons: list[Json]) -> str:
    def cell(value: float | None) -> str:
        return " " * 16 if value is None else f"{value:16,.1f}"

    verdicts = {True: "met", False: "MISSED", None: "not measured on the GPU"}
    lines = [f"{'':56}{'measured':>16}{'for an H100':>16}"]
    lines += [
        f"{each['name']:56}{cell(each['measured'])}{cell(each['h100'])}  {verdicts[each['met']]}" for each in entries
    ]
    if comparisons:
        lines.append(f"\n{'Per second, on all cores':40}{'CPU code':>16}{'with the GPU':>16}{'ratio':>16}")
    for each in comparisons:
        figures = "".join(cell(each[field]) for field in ("cpu_code", "with_gpu", "ratio"))
        lines.append(f"{each['operation'] + ', ' + each['path']:40}{figures}")
    return "\n".join(lines)
