# shellcheck shell=bash disable=SC2034,SC2154 # It shares variables with the script that sources it.
# Bootstraps a Debian 12 that has only apt in `root`, a folder of `scratch`. Both go when the script exits. Source
# common.sh and install.sh first.

((EUID == 0)) || die "run this as root"
need_packages bubblewrap git mmdebstrap
need_scratch
root=$scratch/root
say "bootstrapping Debian 12"
mmdebstrap --quiet --variant=apt --aptopt='Acquire::Check-Valid-Until "false"' bookworm "$root"

# Put before a command, this runs it in the root with nothing of this machine's environment. Whatever the command
# starts ends with it.
inside=(
  bwrap --bind "$root" / --dev /dev --proc /proc --ro-bind /sys /sys --ro-bind /etc/hosts /etc/hosts
  --cap-add ALL --unshare-pid --die-with-parent --chdir /root
  env --ignore-environment HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin
)

# clone_into FOLDER makes a repository whose branch main is at the last commit. It has the whole history, because
# pip never finishes cloning a shallow one.
clone_into() {
  git init --quiet --initial-branch=main "$1"
  git -C "$1" pull --quiet "file://$PWD" HEAD
}
