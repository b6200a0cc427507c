#!/usr/bin/env bash
# Finds Chrome, Chromium or Edge. Failing that, installs Debian's Chromium if it can, or says how to get one.
set -euo pipefail
python=$1

find_browser() {
  "$python" - <<'PY'
import sys
from truefact.chrome.find import find_browser
from truefact.errors import TrueFactError
try:
    find_browser()
except TrueFactError as error:
    sys.exit(f"error: {error}")
PY
}

find_browser 2>/dev/null && exit 0
if [ -z "${TRUEFACT_CHROME:-}" ] && command -v apt-get >/dev/null; then
  as_root=""
  [ "$(id -u)" = 0 ] || as_root="sudo -n"
  if $as_root true 2>/dev/null; then
    echo "No browser found; installing Chromium." >&2
    $as_root apt-get update -qq || true
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium >/dev/null || true
  fi
fi
find_browser
