"""What a real API server says of the manifests, and what must agree between their parts."""

import re
from pathlib import Path

import pytest
from support import BIN, DEPLOY, Json, attempt, read_yaml, render, run

KUSTOMIZATIONS = sorted(
    str(path.parent.relative_to(DEPLOY / "kubernetes"))
    for path in (DEPLOY / "kubernetes").rglob("kustomization.yaml")
    if read_yaml(path)["kind"] == "Kustomization"
)
DRY_RUN = ("kubectl", "apply", "--dry-run=server", "--warnings-as-errors")


@pytest.fixture(scope="module")
def operator_kinds(checkout: Path) -> None:
    definitions = Path(__file__).with_name("operator_kinds.yaml")
    run("kubectl", "apply", "--filename", definitions)
    run("kubectl", "wait", "--for=condition=Established", "--filename", definitions)


def settings(pod: Json) -> dict[str, str]:
    return {variable["name"]: variable.get("value") for variable in pod["spec"]["containers"][0]["env"]}


def mebibytes(size: str) -> int:
    return int(size[:-2]) * {"Mi": 1, "Gi": 1024}[size[-2:]]


@pytest.mark.usefixtures("operator_kinds")
@pytest.mark.parametrize("folder", KUSTOMIZATIONS)
def test_the_api_server_accepts(folder: str) -> None:
    accepted = run(*DRY_RUN, "--kustomize", DEPLOY / "kubernetes" / folder)
    assert accepted.count("(server dry run)") == len(render(folder).objects)


@pytest.mark.usefixtures("operator_kinds")
@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [("runAsNonRoot: true", "runAsNonRoot: false", "PodSecurity"), ("jobLabel:", "jobName:", "unknown field")],
)
def test_the_api_server_would_notice_a_mistake(right: str, wrong: str, complaint: str) -> None:
    rendered = run("kubectl", "kustomize", DEPLOY / "kubernetes/monitored/base")
    result = attempt(*DRY_RUN, "--filename=-", stdin=rendered.replace(right, wrong))
    assert result.returncode != 0
    assert complaint in result.stderr


@pytest.mark.parametrize("folder", KUSTOMIZATIONS)
def test_every_pod_is_confined(folder: str) -> None:
    manifests = render(folder)
    assert not manifests.all("Secret")
    assert {item["metadata"].get("namespace") for item in manifests.objects if item["kind"] != "Namespace"} == {
        "tensord"
    }
    closed = manifests.get("NetworkPolicy", "tensord-default")["spec"]["podSelector"]["matchLabels"]
    assert manifests.selected(closed) == set(manifests.templates())
    for pod in manifests.templates().values():
        (container,) = pod["spec"]["containers"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert {"startupProbe", "readinessProbe", "livenessProbe"} <= container.keys()
        assert container["resources"]["requests"].keys() == container["resources"]["limits"].keys() == {"cpu", "memory"}


@pytest.mark.parametrize("folder", KUSTOMIZATIONS)
def test_clients_are_let_in_where_the_service_leads(folder: str) -> None:
    manifests = render(folder)
    served = manifests.selected(manifests.get("Service", "tensord")["spec"]["selector"])
    assert len(served) == 1
    assert served == manifests.selected(
        manifests.get("NetworkPolicy", "tensord-clients")["spec"]["podSelector"]["matchLabels"]
    )


@pytest.mark.parametrize("folder", KUSTOMIZATIONS)
def test_the_container_has_room_beside_the_memory_limit(folder: str) -> None:
    pod = render(folder).templates()["tensord"]
    limit = mebibytes(settings(pod)["TENSORD_MEMORY_LIMIT"])
    model_file_helpers, process = 4 * 128, 256
    container = mebibytes(pod["spec"]["containers"][0]["resources"]["limits"]["memory"])
    assert container >= limit + model_file_helpers + process


def test_grace_periods_cover_the_drain() -> None:
    pods = render("replicated").templates()
    delay, grace = (int(settings(pods["tensord"])[f"TENSORD_SHUTDOWN_{step}"][:-1]) for step in ("DELAY", "GRACE"))
    assert pods["tensord"]["spec"]["terminationGracePeriodSeconds"] > delay + grace + 3
    (hard_stop,) = re.findall(r"hard-stop-after (\d+)s", (DEPLOY / "kubernetes/replicated/haproxy.cfg").read_text())
    assert pods["tensord-proxy"]["spec"]["terminationGracePeriodSeconds"] > int(hard_stop) >= delay + grace


def test_a_replica_counts_as_ready_only_once_the_proxies_can_have_found_it() -> None:
    manifests = render("replicated")
    (container,) = manifests.templates()["tensord"]["spec"]["containers"]
    cluster_dns_lifetime = 30
    assert container["readinessProbe"]["initialDelaySeconds"] > cluster_dns_lifetime
    assert manifests.get("Service", "tensord-replicas")["spec"]["publishNotReadyAddresses"]


def test_the_proxy_knows_every_replica_that_the_autoscaler_may_make() -> None:
    manifests = render("replicated")
    most = manifests.get("HorizontalPodAutoscaler", "tensord")["spec"]["maxReplicas"]
    configuration = (DEPLOY / "kubernetes/replicated/haproxy.cfg").read_text()
    for n in range(most):
        assert settings(manifests.templates()["tensord-proxy"])[f"REPLICA_{n}"].startswith(f"tensord-{n}.")
        assert re.search(rf'server tensord-{n} "\${{REPLICA_{n}}}" .* id {n + 1}\n', configuration)


def test_the_image_is_of_this_version() -> None:
    version = run(BIN / "tensord", "--version").split()[1]
    assert render("base").templates()["tensord"]["spec"]["containers"][0]["image"].endswith(f":{version}")
