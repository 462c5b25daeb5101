"""The files in deploy/, against promtool and a real Prometheus that scrapes the demo."""

import json
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
import yaml

from streamssl.cli import load
from streamssl.service.web.guard import OPEN_PATHS
from streamssl.service.web.settings import DEFAULT_PORT
from tests.servers import UnavailableError, wait_until
from tests.servers.process import Server
from tests.web.helpers import call, running_site, sample

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/streamssl.json").read_text())
# What Grafana puts into the queries, with All chosen in each menu.
VARIABLES = {"$worker": ".*", "$collection": ".*", "$__rate_interval": "1m", "$__range": "1h"}


def read_yaml(name):
    return list(yaml.safe_load_all((DEPLOY / name).read_text()))


RULES = read_yaml("prometheus/alerts.yml")[0]["groups"][0]["rules"]


def program(name):
    if not shutil.which(name):
        raise UnavailableError(f"this test needs {name} on PATH (Debian's package prometheus)")
    return name


class Prometheus(Server):
    """The shipped configuration, but scraping often, and finding the worker without DNS."""

    def __init__(self, folder, target):
        super().__init__(folder)
        (config,) = read_yaml("prometheus/prometheus.yml")
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "1s"}
        config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
        (job,) = config["scrape_configs"]
        del job["dns_sd_configs"]
        job["static_configs"] = [{"targets": [target]}]
        (self.folder / "prometheus.yml").write_text(yaml.safe_dump(config))

    def command(self):
        return [
            program("prometheus"),
            f"--config.file={self.folder / 'prometheus.yml'}",
            f"--storage.tsdb.path={self.folder / 'data'}",
            f"--web.listen-address=127.0.0.1:{self.port}",
        ]

    def is_ready(self):
        with suppress(OSError):
            return call(f"http://127.0.0.1:{self.port}", "/-/ready").status == 200

    def api(self, path, **query):
        url = f"http://127.0.0.1:{self.port}"
        return call(url, f"/api/v1/{path}?{urlencode(query)}").json["data"]

    def values(self, query):
        for name, value in VARIABLES.items():
            query = query.replace(name, value)
        return [series["value"][1] for series in self.api("query", query=query)["result"]]


@pytest.fixture
def promtool():
    program("promtool")

    def run(*arguments, text=""):
        done = subprocess.run(
            ["promtool", *arguments],
            cwd=DEPLOY / "prometheus",
            input=text,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    return run


@pytest.fixture
def watched(tmp_path):
    """A demo that has taken documents and a label while Prometheus looked on."""
    with running_site() as site, Prometheus(tmp_path, urlsplit(site.url).netloc) as prometheus:
        wait_until(lambda: prometheus.values("streamssl_ready") == ["1"])
        site.load(sample(), "forum")
        site.load([{"id": "p4", "label": "networking"}], "forum")
        wait_until(lambda: prometheus.values("streamssl_checked_guesses") == ["1"])
        yield site, prometheus


def test_every_panel_and_rule_works_on_what_the_daemon_reports(watched, promtool):
    site, prometheus = watched
    promtool("check", "metrics", text=site.call("/metrics").text)

    shown = {}
    for panel in DASHBOARD["panels"]:
        for target in panel["targets"] if panel["type"] != "row" else ():
            values = shown[panel["title"]] = prometheus.values(target["expr"])
            assert values and "NaN" not in values, panel["title"]
    assert shown["Documents"] == [str(len(sample()))]
    assert (shown["Workers ready"], shown["Workers in trouble"]) == (["1"], ["0"])
    for variable in DASHBOARD["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
        assert prometheus.api(f"label/{label}/values", **{"match[]": series})

    # A rule on a misspelt metric would pass its unit test, and never fire.
    for name in set(re.findall(r"\b(?:streamssl|process)_\w+", str([r["expr"] for r in RULES]))):
        assert prometheus.values(name), name
    (group,) = prometheus.api("rules")["groups"]
    assert [rule["health"] for rule in group["rules"]] == ["ok"] * len(RULES)


def test_the_alert_rules_pass_their_unit_tests(promtool):
    promtool("check", "config", "prometheus.yml")
    promtool("test", "rules", "alerts_test.yml")


def test_each_alert_has_a_test_in_which_it_fires_and_an_entry_in_the_runbook():
    (suite,) = read_yaml("prometheus/alerts_test.yml")
    checks = [check for test in suite["tests"] for check in test["alert_rule_test"]]
    fired = {check["alertname"] for check in checks if check["exp_alerts"]}
    entries = re.findall(r"^## (Streamssl\w+)$", (ROOT / "docs/runbook.md").read_text(), re.M)
    assert {rule["alert"] for rule in RULES} == fired == set(entries)


def test_the_manifests_use_real_settings_and_probes():
    workers, _ = read_yaml("kubernetes/workers.yaml")
    (kustomization,) = read_yaml("kubernetes/kustomization.yaml")
    (container,) = workers["spec"]["template"]["spec"]["containers"]
    names = [entry["name"] for entry in container["env"] if entry["name"] != "POD_NAME"]
    names += [entry.split("=")[0] for entry in kustomization["configMapGenerator"][0]["literals"]]
    assert set(names) <= {option.envvar for option in load("run").params}
    probes = {container[name]["httpGet"]["path"] for name in container if name.endswith("Probe")}
    assert probes == OPEN_PATHS - {"/metrics"}
    assert container["ports"][0]["containerPort"] == DEFAULT_PORT
