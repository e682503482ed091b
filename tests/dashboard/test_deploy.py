"""The dashboard's settings in deploy/, checked without a container engine."""

import shlex
import subprocess
import sys

import yaml

from streamer.cli import build_parser
from streamer.cli.hosting import ALERT_URL_VARIABLE, TOKEN_VARIABLE
from tests.support import ROOT


def test_compose_follows_the_workers_output_and_keeps_corrections_on_a_volume():
    services = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]
    worker, options = (build_parser().parse_args(shlex.split(services[n]["command"])) for n in ("worker", "dashboard"))
    assert (options.brokers, options.topic) == (worker.brokers, worker.output)
    assert services["dashboard"]["volumes"] == [f"corrections:{options.corrections.parent}"]
    assert services["dashboard"]["ports"] == [f"127.0.0.1:{options.port}:{options.port}"]
    assert TOKEN_VARIABLE in services["dashboard"]["environment"]


def test_kubernetes_probes_it_where_it_listens_and_keeps_corrections_on_a_volume(server):
    stateful_set, _ = yaml.safe_load_all((ROOT / "deploy/kubernetes/dashboard.yaml").read_text())
    [container] = stateful_set["spec"]["template"]["spec"]["containers"]
    options = build_parser().parse_args(container["args"])
    assert options.port == container["ports"][0]["containerPort"]
    assert str(options.corrections.parent) == container["volumeMounts"][0]["mountPath"]
    assert [variable["name"] for variable in container["env"]] == [TOKEN_VARIABLE, ALERT_URL_VARIABLE]
    assert server.http.get(container["livenessProbe"]["httpGet"]["path"]).status_code == 200


def test_a_server_that_only_follows_a_topic_loads_no_compiler():
    modules = ", ".join(f"streamer.dashboard.{name}" for name in ("app", "desk", "following", "server", "topic_reader"))
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'numba' not in sys.modules"], check=True)
