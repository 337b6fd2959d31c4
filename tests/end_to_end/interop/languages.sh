#!/usr/bin/env bash
# Builds and runs the Go, Node.js and Java examples against a real server, with the commands of docs/languages.md, and
# checks the stubs that are generated for C#.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
source scripts/common.sh
source scripts/install.sh

page=$PWD/docs/languages.md

# block HEADING prints the first fenced block after a heading of the page.
block() { sed -n "/^#* $1\$/,\$p" "$page" | awk '/^```/ { fences++; next } fences == 1'; }

# run_example HEADING [CHECKS] runs the commands under that heading in the copy, and then those checks where they ended.
run_example() {
  local commands output expected
  commands=$(block "$1")
  output=$(cd "$copy" && bash -euc "${commands//127.0.0.1:50051/$server_address}"$'\n'"${2-}" 2>&1) ||
    die "$1 failed:"$'\n'"$output"
  expected=$(block 'Go, Node.js, Java and C#')
  # Go prints a list without commas.
  [[ ${output//,/} == *"${expected//,/}"* ]] || die "$1 printed:"$'\n'"$output"$'\n'"and not:"$'\n'"$expected"
  say "ok: $1"
}

# Types that a C# program has in scope, by implicit usings or by Grpc.Core, and whose names a message might take.
csharp_types=(
  Action Array Attribute Buffer CallOptions Channel Delegate Dictionary Directory DirectoryInfo Enum Environment
  Exception File FileInfo Func Index List Lookup Marshaller Math Memory Metadata Method Object Path Progress Queue
  Random Range Server Span Stack Status StatusCode Stream String Task Timeout Timer Tuple Type ValueType Version
)

# refuse WHAT FINDINGS
refuse() { [[ -z $2 ]] || die "C#: $1:"$'\n'"$2"; }

check_csharp() {
  local folder=$copy/csharp types clashes
  mkdir "$folder"
  protoc --fatal_warnings --proto_path=proto --csharp_out="$folder" --grpc_out="$folder" --grpc_opt=no_server \
    --plugin=protoc-gen-grpc="$(command -v grpc_csharp_plugin)" proto/tensord/v1/*.proto

  refuse "services without a client" "$(comm -23 <(sed -n 's/^service \(.*\) {$/\1/p' proto/tensord/v1/*.proto | sort) \
    <(grep -hoP 'public partial class \K\w+(?=Client\b)' "$folder"/*.cs | sort))"
  refuse "files outside Tensord.V1" "$(grep -Lx 'namespace Tensord\.V1 {' "$folder"/*.cs)"
  refuse "RPCs that are named as another's asynchronous form" "$(grep -P '^ *rpc \w+Async\(' proto/tensord/v1/*.proto)"

  types=$(grep -hoP '^  public ((sealed|static) partial class|enum) \K\w+' "$folder"/*.cs | sort)
  refuse "types defined twice" "$(uniq --repeated <<<"$types")"

  # protoc adds an underscore to a property whose name is taken.
  clashes=$(
    grep -hoP '^ *public .* \K\w+_(?= \{$)' "$folder"/*.cs || true
    comm -12 - <(printf '%s\n' "${csharp_types[@]}" | sort) <<<"$types"
  )
  refuse "names that clash; choose others in proto/" "$clashes"
  say "ok: C#"
}

command -v npm >/dev/null || need_packages nodejs npm
command -v javac >/dev/null || need_packages default-jdk-headless
command -v mvn >/dev/null || need_packages maven
need_program go https://go.dev/doc/install go-nocgo
need_program grpc_csharp_plugin https://grpc.io/docs/languages/cpp/quickstart/ libgrpc

start_server
copy=$scratch/copy
mkdir -p "$copy/client" "$copy/tests"
cp -r client/examples "$copy/client"
cp -r proto "$copy"
ln -s "$PWD/tests/data" "$copy/tests"

# Each program runs once, so optimising it would take far longer than it saves.
export CGO_ENABLED=0 GOFLAGS="${GOFLAGS-} '-gcflags=all=-N -l -dwarf=false' -ldflags=-s" GOGC=400
export MAVEN_OPTS="${MAVEN_OPTS-} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

# tsc and javac make their checks as a part of the build.
run_example Go 'go vet . && gofmt -d main.go | diff /dev/null -' &
go=$!
{
  run_example Node.js
  run_example Java
  check_csharp
} &
others=$!

status=0
wait "$go" || status=1
wait "$others" || status=1
exit "$status"
