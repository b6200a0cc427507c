#!/usr/bin/env bash
# A few tests run against real programs besides the browser. Outside CI they skip when theirs is missing.
set -euo pipefail
missing=()
command -v node >/dev/null || missing+=(nodejs)
command -v npm >/dev/null || missing+=(npm)
command -v chromedriver >/dev/null || missing+=(chromium-driver)
command -v firefox-esr >/dev/null || command -v firefox >/dev/null || missing+=(firefox-esr)
command -v searx-run >/dev/null || missing+=(searx)
[ ${#missing[@]} = 0 ] || bash "$(dirname "$0")/apt-install.sh" "${missing[@]}" || {
  echo "note: could not install ${missing[*]}; the tests that need them will be skipped." >&2
  [ -z "${CI:-}" ]
}

root=$(cd "$(dirname "$0")/.." && pwd)
wanted=$root/fixtures/suites/package.json home=$root/.cache/suites
if command -v npm >/dev/null && ! cmp -s "$wanted" "$home/installed.json"; then
  echo "Installing @playwright/test and Puppeteer in .cache/suites" >&2
  mkdir -p "$home" && cp "$wanted" "$home"
  npm install --silent --ignore-scripts --no-package-lock --no-audit --prefix "$home" && cp "$wanted" "$home/installed.json" || {
    echo "note: could not install them; the tests that need them will be skipped." >&2
    [ -z "${CI:-}" ]
  }
fi
