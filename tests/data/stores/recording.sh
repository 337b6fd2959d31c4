# shellcheck shell=bash
# Starts the tensord in $programs. `ctl` calls it, and `keep_store` puts its store in the folder $1.

folder=$(realpath -m "${1:?give the folder for the store}")
if [[ -e $folder/tensord.sqlite ]]; then
  echo "$folder already has a store, and none may be remade once released" >&2
  exit 1
fi

scratch=$(mktemp -d)
: >"$scratch/log"
"${programs:?}/tensord" --listen=127.0.0.1:0 --metrics-listen=127.0.0.1:0 --data-dir="$scratch/data" 2>"$scratch/log" &
server=$!
trap 'kill "$server" 2>/dev/null || true; rm -rf "$scratch"' EXIT
until address=$(sed -n 's/.*serving gRPC on \([0-9.:]*\).*/\1/p' "$scratch/log") && [[ -n $address ]]; do
  kill -0 "$server"
  sleep 0.1
done

session=default
ctl() { "$programs/tensorctl" --server="$address" --session="$session" "$@" >/dev/null; }

keep_store() {
  kill "$server"
  wait "$server"
  mkdir -p "$folder"
  sqlite3 "$scratch/data/tensord.sqlite" "VACUUM INTO '$folder/tensord.sqlite'"
}
