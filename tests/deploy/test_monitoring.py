"""The alerts and the dashboard, against what a real Prometheus scrapes from loaded replicas."""

import json
import re
import shutil
from collections.abc import Iterator

import pytest
from node import Node
from prometheus import ask, prometheus, query
from support import DEPLOY, ROOT, read_yaml, render, run, wait_for

RULES = read_yaml(DEPLOY / "prometheus/alerts.yml")
ALERTS = {rule["alert"]: rule["expr"] for group in RULES["groups"] for rule in group["rules"]}
SELECTOR = r"\w+\{[^}]*\}"


def as_grafana_sends(expression: str) -> str:
    return expression.replace("$namespace", "tensord").replace("$instance", ".*").replace("$__rate_interval", "5m")


DASHBOARD = json.loads((DEPLOY / "grafana/tensord.json").read_text())
PANELS = {
    f"{panel['title']} {target['refId']}": as_grafana_sends(target["expr"])
    for panel in DASHBOARD["panels"]
    for target in panel.get("targets", [])
}


def load(node: Node) -> None:
    """Real work, and each failure that an alert looks for."""
    node.run_digits_job()
    assert "RESOURCE_EXHAUSTED" in node.try_tensorctl("eval", "ones((2**20, 2**20))").stderr

    checkpoint = node.folder / "damaged"
    shutil.copy(ROOT / "tests/data/checkpoints/nested.index", f"{checkpoint}.index")
    shard = ".data-00000-of-00001"
    size = (ROOT / f"tests/data/checkpoints/nested{shard}").stat().st_size
    checkpoint.with_suffix(shard).write_bytes(bytes(size))
    assert "DATA_LOSS" in node.try_tensorctl("checkpoint", "restore", checkpoint, "--as", "damaged").stderr

    node.remove("tensord-postgres-0")
    assert "UNAVAILABLE" in node.try_tensorctl("--retry-wait=0", "uid", "get").stderr
    node.start("tensord-postgres-0")
    node.tensorctl("--retry-wait=30s", "uid", "get")


@pytest.fixture(scope="module")
def scraped(trial: Node) -> Iterator[Node]:
    with prometheus("kubernetes.yml", trial):
        wait_for("three replicas and two proxies", lambda: query("sum(up) == 5"))
        load(trial)
        (now,) = query("vector(time())")
        wait_for("more scrapes", lambda: query(f"min(timestamp(up)) > {now['value'][1]} + 1"))
        yield trial


def test_the_alerts_pass_their_tests() -> None:
    tests = DEPLOY / "prometheus/alerts_test.yml"
    run("promtool", "test", "rules", tests)
    cases = [case for test in read_yaml(tests)["tests"] for case in test["alert_rule_test"]]
    assert {case["alertname"] for case in cases if "exp_alerts" in case} == ALERTS.keys()


def test_the_manual_says_what_to_do_about_each_alert() -> None:
    assert re.findall(r"^### (\w+)$", (ROOT / "docs/monitoring.md").read_text(), re.MULTILINE) == list(ALERTS)


def test_the_prometheus_rule_is_up_to_date() -> None:
    rule = render("monitored/base").get("PrometheusRule", "tensord")
    assert rule["spec"] == RULES, "run deploy/kubernetes/monitoring/generate_rule.sh"


def test_the_service_monitor_makes_the_same_jobs_as_the_plain_configuration() -> None:
    manifests = render("monitored/replicated")
    monitor = manifests.get("ServiceMonitor", "tensord")["spec"]
    (endpoint,) = monitor["endpoints"]
    jobs = {
        (service["metadata"]["labels"][monitor["jobLabel"]], service["metadata"]["name"], port["port"])
        for service in manifests.all("Service")
        if monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
        for port in service["spec"]["ports"]
        if port["name"] == endpoint["port"]
    }
    assert jobs == {
        (job["job_name"], source["names"][0].split(".")[0], source["port"])
        for job in read_yaml(DEPLOY / "prometheus/kubernetes.yml")["scrape_configs"]
        for source in job["dns_sd_configs"]
    }


def test_promtool_accepts_the_metrics(scraped: Node) -> None:
    for replica in scraped.behind("tensord-replicas").values():
        page = replica.page("/metrics")
        assert page
        run("promtool", "check", "metrics", stdin=page)


@pytest.mark.usefixtures("scraped")
def test_prometheus_evaluates_every_alert() -> None:
    def healthy() -> set[str]:
        return {rule["name"] for group in ask("rules")["groups"] for rule in group["rules"] if rule["health"] == "ok"}

    wait_for("every rule to be healthy", lambda: healthy() == ALERTS.keys())
    wait_for(
        "the damaged checkpoint's alert", lambda: query('ALERTS{alertname="TensordDataLoss", alertstate="firing"}')
    )


@pytest.mark.usefixtures("scraped")
@pytest.mark.parametrize("name", ALERTS | PANELS)
def test_a_query_uses_series_that_exist(name: str) -> None:
    expression = (ALERTS | PANELS)[name]
    groupings = r"\b(?:by|on) \(([^)]*)\)"
    labels = set()
    for selector in re.findall(SELECTOR, expression):
        series = query(selector)
        assert series, f"nothing matches {selector}"
        labels |= {label for one in series for label in one["metric"]}
    assert set(re.findall(r"\w+", " ".join(re.findall(groupings, expression)))) <= labels

    # A metric without braces would have gone unchecked.
    rest = re.sub(rf"{SELECTOR}|{groupings}", "", expression)
    assert set(re.findall(r"\b[a-z]\w*\b(?!\()", rest)) <= {
        "and",
        "count",
        "group_left",
        "max",
        "offset",
        "or",
        "sum",
        "unless",
    }

    for reasons in re.findall(r'reason=~"([^"]*)"', expression):
        for reason in reasons.split("|"):
            assert query(f'tensord_refused_calls_total{{reason="{reason}"}}'), f"no refusal is for {reason}"


@pytest.mark.usefixtures("scraped")
@pytest.mark.parametrize("name", PANELS)
def test_a_panel_has_data(name: str) -> None:
    assert query(PANELS[name])


@pytest.mark.usefixtures("scraped")
def test_the_dashboard_offers_namespaces_and_servers() -> None:
    choices = {}
    for variable in DASHBOARD["templating"]["list"]:
        if found := re.fullmatch(r"label_values\((.*), (\w+)\)", as_grafana_sends(variable["query"])):
            choices[variable["name"]] = {series["metric"][found[2]] for series in query(found[1])}
    assert choices["namespace"] == {"tensord"}
    assert len(choices["instance"]) == 3
