"""The steps that run `convoy bench`."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .rig import Json, Rig

FULL = "1000000"  # For a kernel, the command cuts it down to the device's largest batch.


@dataclass(frozen=True)
class Bench:
    operations: str
    paths: str
    sizes: str = FULL
    callers: str = "16,128,900"
    seconds: float = 0.1

    def arguments(self, is_rehearsal: bool) -> str:
        """A rehearsal takes the same operations by the same paths, at a size that the emulator can manage."""
        real = f"--sizes {self.sizes} --callers {self.callers} --seconds {self.seconds}"
        amounts = "--quick --sizes 2 --callers 2 --seconds 0.001" if is_rehearsal else real
        return f"{self.operations} --paths {self.paths} {amounts}"


HEADLINE = Bench("ecdsa-new-keys ecdsa-repeated-keys rsa2048-private", "kernel,array", seconds=0.5)
OTHERS = "rsa2048-public rsa3072-private rsa4096-private estate"
EVERY_PATH = Bench(
    f"{HEADLINE.operations} {OTHERS} rapid-auth", "baseline,jobs,threads,array,kernel", f"1,256,6400,65536,{FULL}"
)
CPU_CODE = Bench(f"{HEADLINE.operations} {OTHERS}", "array,threads", "6400,65536")

# What the report keeps of a row, and of the rest of the results. bench.json has everything.
ROW_FIELDS = ("operation", "path", "by", "at_once", "per_second", "p50_seconds", "routes", "hardware")
OTHER_FIELDS = ("crossovers", "beside_published", "left_out", "warnings", "failures")


def run_bench(rig: Rig, bench: Bench, folder: Path | None = None, **variables: str) -> Json:
    """What was measured is kept even if time runs out, since the command saves after each operation."""
    stem = (folder or Path(tempfile.mkdtemp(dir=rig.scratch))) / "bench"
    file = stem.with_suffix(".json")
    file.unlink(missing_ok=True)
    arguments = bench.arguments(rig.is_rehearsal)
    outcome = rig.run(rig.convoy, "bench", *arguments.split(), "--output", stem, **variables)
    results = json.loads(file.read_text()) if file.exists() else {"rows": []}
    return {
        **outcome.summary(),
        "command": " ".join([*(f"{name}={value}" for name, value in variables.items()), "convoy bench", arguments]),
        "rows": [{field: row[field] for field in ROW_FIELDS} for row in results["rows"]],
        **{field: results[field] for field in OTHER_FIELDS if results.get(field)},
    }


def headline(rig: Rig) -> Json:
    return run_bench(rig, HEADLINE, None, **rig.forced())


def every_path(rig: Rig) -> Json:
    return run_bench(rig, EVERY_PATH, rig.output, **rig.forced())


def cpu_code(rig: Rig) -> Json:
    if not rig.has_cpu_code:
        return {"status": "skipped", "reason": "Convoy has no CPU code for this processor"}
    return run_bench(rig, CPU_CODE, CONVOY_BACKEND="vector")
