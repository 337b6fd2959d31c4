#!/usr/bin/env bash
# Checks who includes what: docs/architecture.md gives the reasons.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

status=0
sources=(--include='*.cc' --include='*.h')

fail() {
  printf '%s\n' "$@" >&2
  status=1
}

# forbid RULE HEADER_PATTERN GREP_ARGUMENTS... reports the includes whose path starts with that Perl pattern.
forbid() {
  local rule=$1 header=$2 found
  if found=$(grep -rnP "${sources[@]}" "^\s*#\s*include\s*[\"<]$header" "${@:3}"); then fail "$rule:" "$found"; fi
}

# in_order ROOT FOLDER... lets each folder of ROOT include, of all that is in ROOT, only itself and those before it.
in_order() {
  local root=$1 folder allowed=
  for folder in "$root"/*/; do
    [[ " ${*:2} " == *" $(basename "$folder") "* ]] || fail "$folder has no place among the layers in $0"
  done
  for folder in "${@:2}"; do
    allowed+=${allowed:+|}$folder
    forbid "$root/$folder may include only $root/($allowed)" "$root/(?!($allowed)/)" "$root/$folder"
  done
}

# without_circles FOLDER... takes a header and the source of its name for one module.
without_circles() {
  local circles
  circles=$(grep -rHoP "${sources[@]}" '^#include "\K[^"]+' "$@" | sed -E 's/\.(cc|h)(:|$)/ /g' | tsort 2>&1 >/dev/null) ||
    fail "these modules include each other in a circle:" "$circles"
}

in_order core base tensor kernels graph ops runtime language objects models session
in_order server base monitoring process access stores serving handlers gate config grpc
in_order client/src base values transport graph files handles
in_order client/tensorctl text formats invoking completion shell commands
without_circles client server core/{base,tensor,kernels,language,session}

forbid "sessions know nothing of their objects and models" 'core/session/(objects|models)/' \
  --exclude-dir=objects --exclude-dir=models core/session
forbid "a session's objects know nothing of its models" 'core/session/models/' core/session/objects
forbid "common includes nothing else of the project" '(client|core|server|tensord|tests)/' common
forbid "core knows nothing of gRPC, the API or its users" '(grpc|tensord/|server/|client/|tests/)' core
forbid "only core/kernels and the client's optional header include Eigen" '(eigen3/|(unsupported/)?Eigen/)' \
  --exclude-dir=kernels --exclude=eigen.h client core server
forbid "the server builds without the client" 'client/' server
forbid "the client builds without the engine or the server" '(core|server)/' client
forbid "the client library builds without tensorctl" 'client/tensorctl/' client/src
forbid "the examples use only the client's public headers" '(client|common)/' client/examples
forbid "the client's public headers need no other library" '(absl|client|common|fmt|google|grpc|grpcpp|tensord/v1)/' \
  client/include
forbid "includes start from the project's root" '\.\./' client common core server tests
exit "$status"
