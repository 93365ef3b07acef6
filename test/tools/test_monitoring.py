"""Prometheus accepts what `convoy stats` prints and the manual's alert fires, and a real server is counted."""

import json
import re
import signal
import ssl
import subprocess
from pathlib import Path

import haproxy
from programs import LOOPBACK, Host, free_port, is_listening

MANUAL = Path(__file__).resolve().parents[2] / "docs/monitoring.md"


def test_promtool_passes_the_metrics(call, command, build, configure, ready, installed, emulator):
    configure(ready)
    script = (
        'bash -c \'exec -a "$1" "$0" seal\' "$0" "$2"; CONVOY_EMULATOR_FAULTS=skip_launch,times=always "$0" seal;'
        '"$1" stats "$CONVOY_RUN_COUNTERS" --prometheus'
    )
    metrics = command(
        "run", "--", "sh", "-c", script, build / "test/server_steps", build / "convoy", b'"\\\n\xff'
    ).stdout
    declared = set(re.findall(r"(?m)^# TYPE (\w+)", metrics))
    assert declared and all(re.search(rf"(?m)^{name}(_sum)?[{{ ]", metrics) for name in declared)
    subprocess.run([installed("promtool"), "check", "metrics"], input=metrics.encode(), check=True)


def test_alert_fires_only_when_calls_go_on_and_none_is_offloaded(call, installed, tmp_path):
    (rules,) = re.findall(r"(?s)```yaml\n(.*?)```", MANUAL.read_text())
    (tmp_path / "rules.yml").write_text(rules)
    counts = {  # On the routes `vector` and `cpu`, minute by minute.
        "stopped": ("0+60000x10 600000x30", "0x10 0+60000x30"),
        "sound": ("0+60000x40", "0+60000x40"),
        "idle": ("0+60000x10 600000x30", "0x40"),
    }
    series = [
        {"series": f'convoy_calls_total{{program="{program}",route="{route}"}}', "values": values}
        for program, both in counts.items()
        for route, values in zip(("vector", "cpu"), both, strict=True)
    ]
    checks = [
        {"alertname": "ConvoyOffloadingStopped", "eval_time": "10m", "exp_alerts": []},
        {
            "alertname": "ConvoyOffloadingStopped",
            "eval_time": "40m",
            "exp_alerts": [{"exp_labels": {"program": "stopped"}}],
        },
    ]
    test = {"interval": "1m", "input_series": series, "alert_rule_test": checks}
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": ["rules.yml"], "tests": [test]}))
    assert "SUCCESS" in call(installed("promtool"), "test", "rules", "test.yml").stdout


def test_run_counts_a_sandboxed_haproxy_that_a_signal_ends(build, certificates, installed, openssl, tmp_path):
    (tmp_path / "empty").mkdir()
    port = free_port()
    (tmp_path / "haproxy.cfg").write_text(
        haproxy.CONFIGURATION.format(
            address=f"{LOOPBACK}:{port}",
            identity=certificates.identity("rsa"),
            more=haproxy.sandbox(tmp_path / "empty"),
            verify="none",
            binding="",
        )
    )
    words = [
        build / "convoy",
        "run",
        "--json",
        "-o",
        "report.json",
        "--",
        installed("haproxy"),
        "-db",
        "-f",
        "haproxy.cfg",
    ]
    with Host(tmp_path, openssl, OPENSSL_CONF="/dev/null").start(*words) as server:
        server.wait_until(lambda: is_listening(port))
        for _ in range(20):
            ssl.get_server_certificate((LOOPBACK, port))
        assert server.finish(signal.SIGTERM).status == -signal.SIGTERM
    counters = json.loads((tmp_path / "report.json").read_text())["counters"]
    assert counters["rsa_private.cpu"] + counters["rsa_private.vector"] == 20
