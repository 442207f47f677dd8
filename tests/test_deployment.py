import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import httpx

from tests.running import eventually, program
from tests.scenes import save_burst

DEPLOY = Path(__file__).parent.parent / "deploy"


def test_the_unit_verifies_and_is_well_confined(tmp_path):
    unit = tmp_path / "pitwatch.service"
    unit.write_text((DEPLOY / "systemd" / unit.name).read_text().replace("/opt/pitwatch/bin/pitwatch", sys.executable))
    verify = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert (verify.returncode, verify.stderr) == (0, "")
    subprocess.run([program("systemd-analyze"), "security", "--offline=true", "--threshold=25", unit], check=True)


def test_promtool_passes_the_configuration_and_rule_tests():
    for arguments in (["check", "config", "prometheus.yml"], ["test", "rules", "rules.test.yml"]):
        subprocess.run([program("promtool"), *arguments], cwd=DEPLOY / "prometheus", check=True)


def test_prometheus_scrapes_the_daemon_and_answers_every_dashboard_query(service, tmp_path):
    prometheus, promtool = program("prometheus"), program("promtool")
    service.start()
    save_burst(service.capture / "c", good=1, blurred=3)
    eventually(lambda: service.alerts("low_yield"))
    subprocess.run([promtool, "check", "metrics"], input=service.http.get("/metrics").content, check=True)

    shipped = (DEPLOY / "prometheus/prometheus.yml").read_text()
    shipped = shipped.replace("127.0.0.1:8039", service.url.removeprefix("http://")).replace("15s", "1s")
    (tmp_path / "prometheus.yml").write_text(shipped.replace("rules.yml", str(DEPLOY / "prometheus/rules.yml")))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]

    def series(query):
        try:
            answer = httpx.get(f"http://{address}/api/v1/query", params={"query": query}, trust_env=False)
        except httpx.TransportError:
            return []
        return [] if answer.status_code == 503 else answer.raise_for_status().json()["data"]["result"]

    panels = json.loads((DEPLOY / "grafana/pitwatch.json").read_text())["panels"]
    queries = [re.sub(r"\$instance", ".*", target["expr"]) for panel in panels for target in panel["targets"]]
    with subprocess.Popen([prometheus, *options], cwd=tmp_path, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: series('ALERTS{alertname="PitwatchNeedsAttention", kind="low_yield"}'))
            eventually(lambda: all(map(series, queries)))
        finally:
            server.terminate()
