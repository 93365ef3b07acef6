"""The steps that run `convoy bench`: every path, Convoy's CPU code, and the sweep of the kernels' tuning variables."""

import json
from pathlib import Path

from .rig import Json, Rig, overall

EVERY_PATH = """ecdsa rsa2048 rsa3072-private rsa4096-private rapid-auth --paths baseline,jobs,threads,array,kernel
                --seconds 0.1 --callers 16,128,900 --sizes 1,256,6400,65536,1000000"""
REHEARSED_EVERY_PATH = "ecdsa-new-keys rsa1024-public --quick"

# Many cores with AES-NI beat any GPU at ESTATE, so the router would leave the GPU unmeasured.
FORCED = "estate --paths baseline,array,kernel --seconds 0.1 --sizes 6400,1000000"
REHEARSED_FORCED = "estate-tweaes-128 --paths array --quick"

CPU_CODE = """ecdsa rsa2048 rsa3072-private rsa4096-private estate-tweaes-128
              --paths array,threads --seconds 0.1 --callers 16,128,900 --sizes 6400,65536"""
REHEARSED_CPU_CODE = "ecdsa-new-keys rsa1024-public --paths array,threads --quick"

# What the report keeps of a row, and of the rest of the results. bench.json has everything.
ROW_FIELDS = ("operation", "path", "by", "at_once", "per_second", "p50_seconds", "routes", "hardware")
OTHER_FIELDS = ("alone", "crossovers", "beside_published", "left_out", "failures")

# What follows CONVOY_TUNE_, its values, and the operation and batch sizes that it matters to.
FULL = "1000000"  # Cut down to the device's capacity.
SWEEPS = [
    ("P256_GROUP_WARPS", (1, 2, 4, 8), "ecdsa-new-keys", FULL),
    ("P256_NEW_KEY_WINDOW", (3, 4, 5), "ecdsa-new-keys", FULL),
    ("P256_GENERATOR_WINDOW", (12, 14, 16, 18), "ecdsa-repeated-keys", FULL),
    ("P256_KEY_WINDOW", (6, 8, 10), "ecdsa-repeated-keys", FULL),
    ("P256_LANES", (1, 4, 8, 16, 32), "ecdsa-repeated-keys", "64,256"),
    ("P256_LANE_THREADS", (0, 64, 128, 256), "ecdsa-new-keys", "256,1024,4096"),
    ("RSA_FP64", (0, 1), "rsa2048-private", f"256,{FULL}"),
    ("RSA_GROUP_WARPS", (1, 2, 4), "rsa2048-private", FULL),
    ("RSA_WIDE_WARPS", (0, 2, 4, 16), "rsa2048-private", "64,256,1024"),
    ("RSA_FEWEST_LIMBS", (2, 4, 8), "rsa2048-private", "16,64,256"),
]
REHEARSED_SWEEPS = [("P256_NEW_KEY_WINDOW", (3, 4), "ecdsa-new-keys", "8")]


def run_bench(rig: Rig, arguments: str, stem: Path, **variables: str) -> Json:
    """What was measured is kept even if time runs out, since the command saves after each operation."""
    file = stem.with_suffix(".json")
    file.unlink(missing_ok=True)
    outcome = rig.run(rig.convoy, "bench", *arguments.split(), "--output", stem, **variables)
    results = json.loads(file.read_text()) if file.exists() else {"rows": []}
    return {
        **outcome.summary(),
        "command": " ".join(["convoy", "bench", *arguments.split()]),
        "rows": [{field: row[field] for field in ROW_FIELDS} for row in results["rows"]],
        **{field: results[field] for field in OTHER_FIELDS if results.get(field)},
    }


def every_path(rig: Rig) -> Json:
    """With the GPU's back end alone, so that no figure owes anything to Convoy's CPU code."""
    usual, forced = (REHEARSED_EVERY_PATH, REHEARSED_FORCED) if rig.is_rehearsal else (EVERY_PATH, FORCED)
    result = run_bench(rig, usual, rig.output / "bench", CONVOY_BACKEND=rig.route)
    extra = run_bench(rig, forced, rig.scratch / "forced", CONVOY_BACKEND=rig.route, CONVOY_CROSSOVER="1")
    result["rows"] += extra.pop("rows")
    return result | {"status": overall([result, extra]), "with_crossover_1": extra}


def cpu_code(rig: Rig) -> Json:
    """What the GPU has to beat: the same calls on all cores, with no GPU."""
    if not rig.has_cpu_code:
        return {"status": "skipped", "reason": "Convoy has no CPU code for this processor"}
    arguments = REHEARSED_CPU_CODE if rig.is_rehearsal else CPU_CODE
    return run_bench(rig, arguments, rig.scratch / "cpu", CONVOY_BACKEND="vector")


def sweep(rig: Rig) -> Json:
    """One variable at a time, on the kernel alone."""
    brevity = "--quick" if rig.is_rehearsal else "--seconds 0.06"
    steady = {"CONVOY_BACKEND": rig.route} | ({} if rig.is_rehearsal else {"CONVOY_TUNE_P256_WIDEN_AFTER": "0"})
    sweeps = {}
    for name, values, operation, sizes in REHEARSED_SWEEPS if rig.is_rehearsal else SWEEPS:
        variable, arguments = f"CONVOY_TUNE_{name}", f"{operation} --paths kernel --sizes {sizes} {brevity}"
        runs, rates = {}, dict[int, dict[int, float]]()
        for value in values:
            run = runs[value] = run_bench(rig, arguments, rig.scratch / "sweep", **steady, **{variable: str(value)})
            for row in run.pop("rows"):
                rates.setdefault(row["at_once"], {})[value] = row["per_second"]
        sweeps[variable] = {
            "status": overall(runs.values()),
            "operation": operation,
            "per_second_by_batch_and_value": rates,
            "best_by_batch": {size: max(by_value, key=by_value.__getitem__) for size, by_value in rates.items()},
            "problems": {value: run["status"] for value, run in runs.items() if run["status"] != "passed"},
        }
    return {"status": overall(sweeps.values()), "variables": sweeps}
