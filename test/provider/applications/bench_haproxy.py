#!/usr/bin/env python3
"""Prints HAProxy's RSA-2048 handshakes for each second of its own CPU time, with Convoy and without.

Two HAProxies of one thread each take turns at bursts of TLS 1.3 connections with X25519, on the loopback address.
Neither may start threads, and under root each is in an empty chroot.
"""

import argparse
import ctypes
import os
import shutil
import signal
import ssl
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "support"))

from certificates import Certificates
from haproxy import running, sandbox
from programs import ROUTES, Host
from tls import fetch_in_burst


def cpu_seconds(program):
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(program.process.pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    return time.clock_gettime(clock.value)


def rate_of_round(server, context, clients):
    haproxy, port = server
    bursts = max(256 // clients, 1)
    before = cpu_seconds(haproxy)
    for _ in range(bursts):
        fetch_in_burst(context, port, clients)
    return bursts * clients / (cpu_seconds(haproxy) - before)


def measure(command, folder, options):
    """Returns each round's rates, without Convoy and with it, and Convoy's counters."""
    plain = Host(folder, "openssl", OPENSSL_CONF=os.devnull)
    convoy = plain.but(OPENSSL_CONF=options.build.resolve() / "convoy.cnf", CONVOY_STATS="stderr")
    identity = Certificates(plain).identity("rsa")
    context = ssl.create_default_context(cafile=identity.authority)
    (folder / "empty").mkdir()
    setup = (command, identity, f"nbthread 1\n{sandbox(folder / 'empty')}", "none")
    with running(plain, *setup) as without, running(convoy, *setup) as with_convoy:
        rounds = [
            [rate_of_round(server, context, options.clients) for server in (without, with_convoy)]
            for _ in range(1 + options.rounds)
        ]
        outcome = with_convoy[0].finish(signal.SIGUSR1)
    if not outcome.processes:
        sys.exit(f"HAProxy did not load Convoy from {options.build}:\n{outcome.output}")
    return rounds[1:], outcome.counters  # The first round warms up.


def main():
    # The host's configuration may give the client a dearer group than X25519, and the server has to follow.
    if os.environ.get("OPENSSL_CONF") != os.devnull:
        os.execve(sys.executable, sys.orig_argv, os.environ | {"OPENSSL_CONF": os.devnull})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[3] / "build", help="the build folder")
    parser.add_argument("--clients", type=int, default=64, help="connections in a burst, up to 256 (default: 64)")
    parser.add_argument("--rounds", type=int, default=15, help="of about 256 handshakes for each server (default: 15)")
    options = parser.parse_args()
    if not 1 <= options.clients <= 256 or options.rounds < 1:
        parser.error("--clients takes 1 to 256, and --rounds at least 1")
    command = shutil.which("haproxy", path="/usr/bin:/usr/sbin") or sys.exit("haproxy is not installed")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped too.
    with tempfile.TemporaryDirectory() as folder:
        rounds, counters = measure(command, Path(folder), options)

    without, with_convoy = map(statistics.median, zip(*rounds, strict=True))
    ratios = [second / first for first, second in rounds]
    routes = ", ".join(f"{route} {count}" for route in ROUTES if (count := counters[f"rsa_private.{route}"]))
    print(f"sandbox   no new threads, {'and a chroot' if os.geteuid() == 0 else 'but no chroot, which needs root'}")
    print(f"without   {without:.0f} handshakes per CPU second, in bursts of {options.clients}")
    print(f"with      {with_convoy:.0f}")
    print(
        f"ratio     {statistics.median(ratios):.2f}, the median of rounds from {min(ratios):.2f} to {max(ratios):.2f}"
    )
    print(f"signed    {routes}; {counters['rsa_private.batches']} batches")


if __name__ == "__main__":
    main()
