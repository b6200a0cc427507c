PYTHON ?= python3
BIN := .venv/bin
MODELS := .cache/models-env
READY := .venv/.ready

.PHONY: demo quick test test-frameworks test-models lint compiled setup corpus dialects bench bench-page bench-claims

demo: setup
	@$(BIN)/truefact demo
	@echo "(To run those from this folder: source $(BIN)/activate)"

# Fuzzing the dialects takes as long as all of this, and is left to `test`.
quick: compiled
	$(BIN)/pytest -q -n 2 -m "not browser" --ignore-glob "*/test_fuzz.py" \
		tests/rules tests/observer/log tests/observer/watch/replay tests/bench/test_committed_corpus.py

# Files go out in the order of their names, which leaves the short ones, of the rules, to fill the end.
test: setup
	@bash scripts/ensure-test-tools.sh
	$(BIN)/pytest -q -n 4 --dist loadfile --no-loadscope-reorder -m "not framework"

test-frameworks: setup
	@bash scripts/ensure-test-tools.sh
	$(BIN)/pytest -q -n 3 --dist loadfile -m framework

# pip, and this version, so that a machine with a CPU build of torch at hand takes that one.
test-models:
	test -x $(MODELS)/bin/python || $(PYTHON) -m venv $(MODELS)
	$(MODELS)/bin/pip install -q torch==2.13.0
	$(MODELS)/bin/pip install -q -e '.[models]' pytest pytest-timeout
	$(MODELS)/bin/pytest -q --confcutdir=tests/models tests/models

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Compiled here, since an environment that forbids bytecode would slow each of the tests' many processes.
compiled: $(READY)
	@$(BIN)/python -m compileall -q rules observer

setup: compiled
	@bash scripts/ensure-browser.sh $(BIN)/python

corpus: compiled
	$(BIN)/python -m bench.corpus $(ARGS)

dialects: setup
	$(BIN)/python -m bench.dialects $(ARGS)

bench: setup
	$(BIN)/python -m bench.speed $(ARGS)

bench-page: setup
	$(BIN)/python -m bench.page_truth $(ARGS)

bench-claims: setup
	$(BIN)/python -m bench.claims $(ARGS)

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "TrueFact needs Python 3.11 or newer: make PYTHON=python3.11")'
	@echo "Building the environment in .venv"
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@test -x $(BIN)/uv || $(BIN)/python -m pip install -q uv
	@$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode -e '.[dev]'
	@touch $@
