#!/usr/bin/env bash
# Installs TrueFact outside the checkout, from a built wheel and from a git URL, and runs the demo from each.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
uv=$checkout/.venv/bin/uv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$uv" build -q --wheel --python "$checkout/.venv/bin/python" --out-dir dist "$checkout"
for source in dist/*.whl "git+file://$checkout"; do
  rm -rf env truefact-demo.*
  "$uv" venv -q --python "$checkout/.venv/bin/python" env
  "$uv" pip install -q --python env/bin/python "$source"
  env/bin/truefact demo >said 2>&1 || { cat said; exit 1; }
  grep -q "2 landed, 3 did-not-land" said || { cat said; exit 1; }
  env/bin/truefact verify truefact-demo.jsonl
  env/bin/truefact view truefact-demo.jsonl --out truefact-demo.html
  env/bin/python -c 'import truefact; [getattr(truefact, name) for name in truefact.__all__]'
done
