PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NPM := npm --prefix frontend --silent
MODULES := frontend/node_modules/.package-lock.json
OPENAPI := $(BIN)/python -m kutna.studio.openapi
STALE := { echo "That no longer matches its sources. Run: make frontend"; exit 1; }

.PHONY: demo test fuzz lint docs bench frontend check-frontend

$(VENV)/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

$(MODULES): frontend/package-lock.json
	cd frontend && npm ci --no-audit --no-fund

demo: $(VENV)/installed
	$(BIN)/kutna mine sample:customers --force

test: $(VENV)/installed
	$(BIN)/python -m pytest --quiet --numprocesses auto

CASES ?= 2000
fuzz: $(VENV)/installed
	$(BIN)/python tests/fuzzing.py --cases $(CASES)

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed
	$(BIN)/python docs/make_reference.py
	$(BIN)/python docs/make_rapidminer.py

# The studio's API types and its bundle, which are both committed.
frontend: $(VENV)/installed $(MODULES)
	$(NPM) run strip-lock
	$(OPENAPI) | $(NPM) run types
	$(NPM) run build

check-frontend: $(VENV)/installed $(MODULES)
	! grep -m 1 '://' frontend/package-lock.json
	$(OPENAPI) | $(NPM) run types -- --check || $(STALE)
	$(NPM) run lint
	$(NPM) test
	$(NPM) run build -- --outDir ../build/static --logLevel warn
	diff --recursive --brief build/static src/kutna/studio/static || $(STALE)

# Rewrites the tables of docs/performance.md. ONLY="trees rules" runs just those.
bench: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --editable ".[dev,bench]"
	$(BIN)/python benchmarks/make_page.py $(ONLY)
