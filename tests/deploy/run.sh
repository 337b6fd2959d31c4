#!/usr/bin/env bash
# Runs the tests of deploy/. Takes pytest's arguments, such as -k.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source scripts/common.sh
source scripts/install.sh

need_packages bubblewrap curl dnsmasq-base haproxy iproute2 openssl postgresql prometheus python3-pytest python3-yaml
need_program etcd https://etcd.io/docs/latest/install/
need_program kube-apiserver https://kubernetes.io/releases/download/ kubernetes-server
need_program kubectl https://kubernetes.io/docs/tasks/tools/ kubernetes-client

# Containers change their user, which takes root. They listen where the manifests say, so they get a network of their
# own, and whatever is left running ends with the namespaces.
as_root=()
((EUID == 0)) || as_root=(sudo)
exec "${as_root[@]}" env PATH="$PATH:/usr/sbin" unshare --net --pid --fork --kill-child --mount-proc \
  bash -c 'ip link set lo up && /usr/bin/python3 -B -m pytest -p no:cacheprovider tests/deploy "$@"' pytest "$@"
