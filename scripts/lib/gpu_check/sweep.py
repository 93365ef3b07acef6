"""The step that times each variant of each open choice against the default, and ranks them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from .bench import FULL, Bench, run_bench
from .rig import Json, Rig, overall

DEFAULT = "default"
LEAST_GAIN = 0.03  # Two runs of the default may happen to agree more closely than others would.
REHEARSED_AT_ONCE = 8  # Its times mean nothing, and it mostly waits for the emulator to start.


@dataclass(frozen=True)
class Choice:
    variable: str  # After CONVOY_.
    values: tuple[int, ...]  # Other than the default.
    bench: Bench
    given: dict[str, str] = field(default_factory=dict)  # What the variable needs to have an effect.


def kernels(operations: str, sizes: str = FULL) -> Bench:
    return Bench(operations, "kernel", sizes)


NEW_KEYS, REPEATED_KEYS, RSA = "ecdsa-new-keys", "ecdsa-repeated-keys", "rsa2048-private"
ARRAYS = Bench(f"{NEW_KEYS} {REPEATED_KEYS} {RSA} estate-tweaes-128", "array", "400000", seconds=0.2)
JOBS = Bench(f"{REPEATED_KEYS} {RSA}", "jobs", callers="64,2048", seconds=0.2)
# A busy process builds the generator's wide table sooner or later.
WIDE_TABLE = {"CONVOY_TUNE_P256_WIDEN_AFTER": "0"}

# Those that may gain most come first, in case the time runs out.
CHOICES = [
    Choice("TUNE_RSA_FP64", (0,), kernels(f"{RSA} rsa3072-private rsa4096-private", f"256,{FULL}")),
    Choice("TUNE_STREAMS", (2, 6, 8, 12), ARRAYS),
    Choice("MAX_WAIT_US", (25, 50, 100, 400), JOBS, {"CONVOY_WAIT_DESCRIPTOR": "shared"}),
    Choice("TUNE_BATCH_PERCENT", (25, 50, 200), ARRAYS),
    Choice("TUNE_P256_MOST_WARPS", (4, 8), kernels(f"{NEW_KEYS} {REPEATED_KEYS}"), WIDE_TABLE),
    Choice("TUNE_P256_GROUP_WARPS", (1, 2), kernels(NEW_KEYS, "256,6400"), WIDE_TABLE),
    Choice("TUNE_P256_NEW_KEY_WINDOW", (3, 5), kernels(NEW_KEYS), WIDE_TABLE),
    Choice("TUNE_P256_GENERATOR_WINDOW", (12, 14, 18), kernels(REPEATED_KEYS), WIDE_TABLE),
    Choice("TUNE_P256_KEY_WINDOW", (6, 10, 12), kernels(REPEATED_KEYS), WIDE_TABLE),
    Choice("TUNE_P256_LANES", (1, 4, 8, 32), kernels(f"{NEW_KEYS} {REPEATED_KEYS}", "64,256"), WIDE_TABLE),
    Choice("TUNE_P256_LANE_THREADS", (0, 64, 256), kernels(NEW_KEYS, "256,1024,4096"), WIDE_TABLE),
    # The FP64 kernels always run in groups of one warp.
    Choice("TUNE_RSA_GROUP_WARPS", (2, 4), kernels(f"{RSA} rsa2048-public"), {"CONVOY_TUNE_RSA_FP64": "0"}),
    Choice("TUNE_RSA_WIDE_WARPS", (0, 2, 16), kernels(RSA, "64,256,1024")),
    Choice("TUNE_RSA_FEWEST_LIMBS", (4, 8), kernels(RSA, "16,64,256")),
]


def rank(runs: list[tuple[str, Json]]) -> list[Json]:
    """An entry for each case. `best` is another than the default only if it wins by more than the default's own spread.

    A batch's size is left out of a case's name, since a variant may change it. Its place among the sizes stands for it.
    """
    cases: dict[tuple[str, int], list[tuple[str, Json]]] = {}
    for value, run in runs:
        seen: list[str] = []
        for row in run["rows"] if run["status"] == "passed" else []:
            cases.setdefault((row["operation"], seen.count(row["operation"])), []).append((value, row))
            seen.append(row["operation"])
    entries = []
    for (operation, _), rows in cases.items():
        defaults = [row["per_second"] for value, row in rows if value == DEFAULT]
        ranked = sorted(rows, key=lambda each: -each[1]["per_second"])
        entry: Json = {"operation": operation, "path": rows[0][1]["path"], "at_once": rows[0][1]["at_once"]}
        if defaults:
            noise, gain = max(defaults) / min(defaults) - 1, ranked[0][1]["per_second"] / max(defaults) - 1
            entry |= {"best": ranked[0][0] if gain > max(noise, LEAST_GAIN) else DEFAULT, "gain": gain, "noise": noise}
        entries.append(entry | {"ranking": [[value, row["per_second"], row["p50_seconds"]] for value, row in ranked]})
    return entries


def time_choice(rig: Rig, choice: Choice, pool: ThreadPoolExecutor) -> Json:
    """The default runs first and last, which shows how far the machine drifts meanwhile."""

    def run(value: str) -> Json:
        variant = {} if value == DEFAULT else {f"CONVOY_{choice.variable}": value}
        return run_bench(rig, choice.bench, None, **(rig.forced() | choice.given | variant))

    values = [DEFAULT, *map(str, choice.values), DEFAULT]
    runs = list(zip(values, pool.map(run, values), strict=True))
    problems = {value: run.get("failures", run["status"]) for value, run in runs if run["status"] != "passed"}
    status = overall(run for _, run in runs)
    return {"status": status, "command": runs[0][1]["command"], "cases": rank(runs), "problems": problems}


def advice(choices: Json) -> list[str]:
    return [
        f"{variable}={case['best']} gains {case['gain']:.0%} for {case['operation']}, {case['path']}, "
        f"{case['at_once']:,} at once"
        for variable, choice in choices.items()
        for case in choice["cases"]
        if case.get("best", DEFAULT) != DEFAULT
    ]


def rank_variants(rig: Rig) -> Json:
    """One variable at a time. Each entry of a ranking is a value, its rate and its median time, the fastest first."""
    with ThreadPoolExecutor(REHEARSED_AT_ONCE if rig.is_rehearsal else 1) as pool:
        choices = {f"CONVOY_{choice.variable}": time_choice(rig, choice, pool) for choice in CHOICES}
    bad = [variable for variable, choice in choices.items() if choice["status"] != "passed"]
    gains = [] if rig.is_rehearsal else advice(choices)
    return {"status": overall(choices.values()), "reason": " ".join(bad), "gains": gains, "choices": choices}
