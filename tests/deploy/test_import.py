"""The move from the single server to replicas."""

from pathlib import Path

import yaml
from node import node_for
from support import DEPLOY, Manifests, documented_commands, render, run


def test_the_job_brings_the_volumes_sessions_to_the_replicas(checkout: Path, tmp_path: Path) -> None:
    with node_for(render("base"), tmp_path, checkout / "secrets") as node:
        node.start("tensord-0")
        node.tensorctl("variable", "[1, 2, 3]", "--as", "kept")

    for folder in ("base", "trial"):
        run("kubectl", "apply", "--kustomize", DEPLOY / "kubernetes" / folder)
    run("bash", "-euo", "pipefail", "-c", documented_commands("From one server to replicas"), cwd=checkout)
    job = yaml.safe_load(run("kubectl", "get", "job/tensord-import", "--namespace=tensord", "--output=yaml"))
    run("kubectl", "delete", "all,networkpolicy,poddisruptionbudget", "--all", "--namespace=tensord")

    manifests = Manifests("trial")
    assert (
        job["spec"]["template"]["spec"]["containers"][0]["image"]
        == (manifests.templates()["tensord"]["spec"]["containers"][0]["image"])
    )
    manifests.objects.append(job)
    for policy in ("tensord-default", "tensord-import"):
        selector = manifests.get("NetworkPolicy", policy)["spec"]["podSelector"]["matchLabels"]
        assert "tensord-import" in manifests.selected(selector)

    with node_for(manifests, tmp_path, checkout / "secrets") as node:
        node.start("tensord-postgres-0", "tensord-0", "tensord-proxy-0")
        importer = node.create("tensord-import-0")
        importer.start()
        assert importer.wait_until_stopped() == 0
        node.wait_for_proxies()
        assert node.tensorctl("eval", "sum(kept)") == "6"
