#!/usr/bin/env bash
# Installs Debian packages, if that can be done without asking for a password. Otherwise exits 1.
set -euo pipefail
as_root=""
[ "$(id -u)" = 0 ] || as_root="sudo -n"
command -v apt-get >/dev/null && $as_root true 2>/dev/null || exit 1
echo "Installing $*" >&2
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
