#!/usr/bin/env bash
# Finds Chrome, Chromium or Edge. Failing that, installs Debian's Chromium if it can, or says how to get one.
set -euo pipefail
python=$1

find_browser() {
  "$python" - <<'PY'
import sys
from truefact.chrome.find import find_browser
from truefact.base.errors import TrueFactError
try:
    find_browser()
except TrueFactError as error:
    sys.exit(f"error: {error}")
PY
}

find_browser 2>/dev/null && exit 0
[ -n "${TRUEFACT_CHROME:-}" ] || bash "$(dirname "$0")/apt-install.sh" chromium || true
find_browser
