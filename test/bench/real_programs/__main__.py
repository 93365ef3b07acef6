"""Measures real programs with and without Convoy, in alternating rounds, and prints a table in Markdown.

A rate is for each second of the program's own CPU time, so the clients and the rest of the machine do not count. Each
figure is the median of the rounds. The last column is the share of the program's signatures and verifications that
Convoy computed, where the rest went to OpenSSL. Servers listen on the loopback address only.
"""

import argparse
import json
import os
import re
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path

from programs import OPERATIONS, ROUTES, Host
from rows import ROWS, Materials

HEADINGS = ["Program", "Work", "Per second with OpenSSL", "Per second with Convoy", "Times as fast", "Convoy's share"]


def rate_of_round(subject, seconds):
    items, cpu_before, end = 0, subject.cpu_seconds(), time.monotonic() + seconds
    while not items or time.monotonic() < end:
        items += subject.step()
    return items / (subject.cpu_seconds() - cpu_before)


def convoys_share(counters):
    calls = {route: sum(counters[f"{operation}.{route}"] for operation in OPERATIONS) for route in ROUTES}
    return 1 - calls["cpu"] / sum(calls.values()) if any(calls.values()) else 0


def measure(row, materials, convoy, options):
    """Gives the row's cells."""
    with row.start(materials.plain, materials, False) as without, row.start(convoy, materials, True) as with_convoy:
        rounds = [
            [rate_of_round(subject, options.seconds) for subject in (without, with_convoy)]
            for _ in range(1 + options.rounds)
        ][1:]  # The first round warms up.
        without.finish()
        processes = with_convoy.finish()
    if not processes:
        sys.exit(f"real-programs: {row.program} did not load Convoy from {options.build}")
    rates = [f"{statistics.median(each):,.0f}" for each in zip(*rounds, strict=True)]
    ratio = statistics.median(second / first for first, second in rounds)
    return [row.program, row.work, *rates, f"{ratio:.2f}", f"{convoys_share(sum(processes[1:], processes[0])):.0%}"]


def setting(text):
    if not (parts := re.fullmatch(r"\s*(\w+)\s*=\s*(\S.*)", text)):
        raise argparse.ArgumentTypeError("it takes NAME=VALUE, as in vector_code=avx2")
    return parts[1].lower(), parts[2]


def read_options():
    parser = argparse.ArgumentParser(
        "scripts/real-programs",
        description=__doc__,
        epilog="rows:\n" + "\n".join(f"  {row.name:28}{row.program}: {row.work}" for row in ROWS),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", help="names of rows, or parts of names (default: all)")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[3] / "build", help="the build folder")
    parser.add_argument("--set", type=setting, action="append", default=[], metavar="NAME=VALUE", help="a setting")
    parser.add_argument("--rounds", type=int, default=9, help="on each side (default: 9)")
    parser.add_argument("--seconds", type=float, default=0.3, help="the least that a round takes (default: 0.3)")
    options = parser.parse_args()
    options.build = options.build.resolve()
    if options.rounds < 1 or not 0 <= options.seconds <= 60:
        parser.error("--rounds takes at least 1, and --seconds 0 to 60")
    for part in options.rows:
        if not any(part in row.name for row in ROWS):
            parser.error(f"no row is named like {part!r}. --help lists them")
    for needed in ("convoy.so", "convoy"):
        if not (options.build / needed).exists():
            parser.error(f"{options.build} has no {needed}. Build it first, for example with scripts/demo")
    return options


def with_convoy(plain, options):
    """A mistyped setting would otherwise be ignored, and the table would not show what was asked for."""
    convoy = plain.but(OPENSSL_CONF=options.build / "convoy.cnf", PYTHONPATH=options.build / "python")
    diagnosis = convoy.but(CONVOY_BACKEND="none").run(options.build / "convoy", "doctor", "--json", status=None)
    names = [each["name"] for each in json.loads(diagnosis.output)["settings"]]
    for name, value in options.set:
        if name not in names:
            sys.exit(f"real-programs: {name} is not a setting. The settings are {', '.join(names)}")
        convoy = convoy.but(**{f"CONVOY_{name.upper()}": value})
    if not (trial := convoy.openssl("list -providers", status=None)).processes:
        sys.exit(f"real-programs: OpenSSL cannot load Convoy with these settings:\n{trial.output}")
    return convoy


def main():
    options = read_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped too.
    with tempfile.TemporaryDirectory() as folder:
        plain = Host(Path(folder), "/usr/bin/openssl", OPENSSL_CONF=os.devnull, CONVOY_STATS=None)
        materials, convoy = Materials(plain), with_convoy(plain, options)
        print("|", " | ".join(HEADINGS), "|\n|---|---|--:|--:|--:|--:|", flush=True)
        for row in ROWS:
            if options.rows and not any(part in row.name for part in options.rows):
                continue
            if row.needs_package and not list(options.build.glob("python/convoy/_library*.so")):
                print(f"real-programs: left out {row.name}, which needs the build of scripts/test", file=sys.stderr)
                continue
            print("|", " | ".join(measure(row, materials, convoy, options)), "|", flush=True)


if __name__ == "__main__":
    main()
