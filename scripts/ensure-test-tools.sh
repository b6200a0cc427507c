#!/usr/bin/env bash
# A few tests run against real programs besides the browser. Outside CI they skip when theirs is missing.
set -euo pipefail
missing=()
command -v node >/dev/null || missing+=(nodejs)
command -v chromedriver >/dev/null || missing+=(chromium-driver)
command -v searx-run >/dev/null || missing+=(searx)
[ ${#missing[@]} = 0 ] || bash "$(dirname "$0")/apt-install.sh" "${missing[@]}" || {
  echo "note: could not install ${missing[*]}; the tests that need them will be skipped." >&2
  [ -z "${CI:-}" ]
}
