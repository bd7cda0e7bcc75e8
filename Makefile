PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint docs bench

$(VENV)/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: $(VENV)/installed
	$(BIN)/kutna mine sample:customers --force

test: $(VENV)/installed
	$(BIN)/python -m pytest --quiet --numprocesses auto

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed
	$(BIN)/python docs/make_reference.py

bench: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --editable ".[dev,bench]"
	for file in benchmarks/bench_*.py; do $(BIN)/python $$file || exit 1; done
