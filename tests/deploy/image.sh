#!/usr/bin/env bash
# Builds the image with buildah, checks what it holds, and has it serve the digits job. It needs root, but neither a
# container engine nor a registry: the base is bootstrapped from Debian's packages.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source scripts/common.sh
source scripts/install.sh

builder() { buildah --root "$scratch/store" --runroot "$scratch/run" --storage-driver vfs "$@"; }

# Like debian:12-slim, it has no manuals or translations. It keeps to this machine's glibc if Debian still serves that,
# since other headers would miss all of ccache.
make_base() {
  local glibc archive container
  glibc=$(dpkg-query --show --showformat='${Version}' libc6-dev)
  archive=$TENSORD_DEV_CACHE/debian-12-slim-$glibc.tar
  if [[ ! -f $archive ]]; then
    mkdir -p "$TENSORD_DEV_CACHE"
    printf 'Package: src:glibc\nPin: version %s\nPin-Priority: 1001\n' "$glibc" >"$scratch/pin"
    mmdebstrap --quiet --variant=minbase --format=tar --dpkgopt='path-exclude=/usr/share/'{doc,info,locale,man}'/*' \
      --dpkgopt='path-include=/usr/share/doc/*/copyright' --aptopt='Acquire::Check-Valid-Until "false"' \
      --setup-hook="upload $scratch/pin /etc/apt/preferences.d/glibc" bookworm "$archive.part"
    mv "$archive.part" "$archive"
  fi
  container=$(builder from scratch)
  builder add --quiet "$container" "$archive" /
  builder config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
  builder commit --quiet --rm "$container" debian-slim >/dev/null
}

# Sets `root` to the image's files, and writes its configuration to $scratch/config.json.
build_image() {
  builder bud --isolation chroot --pull=never --file deploy/Dockerfile --tag tensord --build-arg BASE=debian-slim \
    --volume "$(ccache --get-config cache_dir):/ccache" --build-arg CCACHE_DIR=/ccache ${LANG:+--build-arg "LANG=$LANG"} . >&2
  builder inspect --type image tensord | jq .OCIv1.config >"$scratch/config.json"
  root=$(builder mount "$(builder from --pull=never tensord)")
}

check_contents() {
  local tools
  tools=$(find "$root" -regextype posix-extended ! -type d \
    -regex '.*/(s?bin/([^/]*-)?(cc|c\+\+|gcc|g\+\+|clang|as|ld|python[0-9.]*)(-[0-9]+)?|cc1(plus)?|libpython[^/]*)')
  [[ -z $tools ]] || die "the image holds a compiler or Python:"$'\n'"$tools"
  say "ok: no compiler or Python"
}

# Runs the entry point as a container engine would, on a read-only root. The caller gives it a network of its own.
serve_digits() {
  local config=$scratch/config.json user volume started
  local -a environment entry_point
  user=$(jq --raw-output .User "$config")
  volume=$(jq --raw-output '.Volumes | keys[0]' "$config")
  mapfile -t environment < <(jq --raw-output '.Env[]' "$config")
  mapfile -t entry_point < <(jq --raw-output '.Entrypoint[]' "$config")
  [[ $user =~ ^[1-9][0-9]*:[1-9][0-9]*$ ]] || die "the image's user is '$user', not a number above 0"
  cp --archive "$root$volume" "$scratch/volume"
  local -a contained=(
    bwrap --ro-bind "$root" / --bind "$scratch/volume" "$volume" --dev /dev --proc /proc --chdir /
    --cap-add CAP_SETUID --cap-add CAP_SETGID setpriv --reuid="${user%:*}" --regid="${user#*:}" --clear-groups
    env --ignore-environment "${environment[@]}"
  )

  ip link set lo up
  started=${EPOCHREALTIME//[.,]/}
  "${contained[@]}" "${entry_point[@]}" --allow-insecure &
  until curl --silent --fail --output /dev/null http://127.0.0.1:9464/readyz; do
    kill -0 $! || die "the server did not start"
    ((SECONDS < 60)) || die "the server did not turn ready"
    sleep 0.01
  done
  say "ok: ready after $(((${EPOCHREALTIME//[.,]/} - started) / 1000)) ms, as $user on a read-only root"

  build/bin/tensord_demo 127.0.0.1:50051 tests/data/digits
  [[ $("${contained[@]}" tensorctl eval '6 * 7') == 42 ]] || die "the image's tensorctl does not work"
  say "ok: the digits job, and tensorctl"
}

print_size() {
  builder push --quiet tensord "oci-archive:$scratch/image.tar"
  say "size: $(du --summarize --apparent-size --block-size=MB "$root" | cut -f1) of files," \
    "$(du --apparent-size --block-size=MB "$scratch/image.tar" | cut -f1) compressed"
}

((EUID == 0)) || die "run this as root"
need_packages bubblewrap buildah curl iproute2 jq mmdebstrap
./dev build tensord_demo
need_scratch

make_base
build_image
check_contents
print_size
# The server ends with the namespace.
export scratch root
export -f serve_digits say die
unshare --net --pid --fork --kill-child --mount-proc bash -euo pipefail -c serve_digits
