# shellcheck shell=bash
# What the project's scripts share. They all run in the project's root.

# Outside the tree, so that every clone gains from it.
export TENSORD_DEV_CACHE=${TENSORD_DEV_CACHE:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/tensord}

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# Sets `scratch` to a folder that is removed when the script exits.
need_scratch() {
  [[ -z ${scratch-} ]] || return 0
  scratch=$(mktemp --directory)
  trap 'stop_server; rm -rf "$scratch"' EXIT
}

server_program=(build/bin/tensord)
unset scratch server_pid

# start_server [FLAGS] starts server_program on free loopback ports and sets server_address. It is stopped when the
# script exits.
# shellcheck disable=SC2120 # Most callers have no flags.
start_server() {
  need_scratch
  server_log=$scratch/server.log
  : >"$server_log"
  "${server_program[@]}" --listen=127.0.0.1:0 --metrics-listen=127.0.0.1:0 --log-level=info \
    --data-dir="$scratch/server-data" "$@" 2>"$server_log" &
  server_pid=$!

  local deadline=$((SECONDS + 60))
  until server_address=$(sed -n 's/.* serving gRPC on //p' "$server_log") && [[ -n $server_address ]]; do
    if ((SECONDS > deadline)) || ! kill -0 "$server_pid" 2>/dev/null; then
      die "the server did not start:"$'\n'"$(<"$server_log")"
    fi
    sleep 0.05
  done
  cat "$server_log" >&2
}

stop_server() {
  [[ -n ${server_pid-} ]] || return 0
  kill "$server_pid" 2>/dev/null || true
  wait "$server_pid" || true
  server_pid=
}
