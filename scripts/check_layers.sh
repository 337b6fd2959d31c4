#!/usr/bin/env bash
# Checks who includes what: docs/architecture.md gives the reasons.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Each folder of core may include itself and those before it.
layers=(base tensor kernels graph ops runtime language objects models session)
status=0

# forbid RULE HEADER_PATTERN GREP_ARGUMENTS... reports the includes whose path starts with that Perl pattern.
forbid() {
  local rule=$1 header=$2 found
  if found=$(grep -rnP --include='*.cc' --include='*.h' "^\s*#\s*include\s*[\"<]$header" "${@:3}"); then
    printf '%s:\n%s\n' "$rule" "$found" >&2
    status=1
  fi
}

for folder in core/*/; do
  if [[ " ${layers[*]} " != *" $(basename "$folder") "* ]]; then
    echo "$folder has no place among the layers in $0" >&2
    status=1
  fi
done

allowed=
for layer in "${layers[@]}"; do
  allowed+=${allowed:+|}$layer
  [[ -d core/$layer ]] || continue
  forbid "core/$layer may include only core/($allowed)" "core/(?!($allowed)/)" "core/$layer"
done

forbid "core knows nothing of gRPC, the API or its users" '(grpc|tensord/|server/|client/|tests/)' core
forbid "only core/kernels and the client's optional header include Eigen" '(eigen3/|(unsupported/)?Eigen/)' \
  --exclude-dir=kernels --exclude=eigen.h client core server
forbid "the client builds without the engine or the server" '(server/|core/(?!base/(ascii|loopback)\.h))' client
forbid "the client's public headers need no other library" '(absl|client|fmt|google|grpc|grpcpp|tensord/v1)/' client/include
forbid "includes start from the project's root" '\.\./' client core server tests
exit "$status"
