PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench

run: .venv/.app
	$(BIN)/igpl

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ONLY)

.venv/.app: pyproject.toml requirements.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.app requirements-dev.txt requirements-ray.txt requirements-als.txt
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

.venv/.bench: .venv/.dev requirements-bench.txt
	$(BIN)/pip install --quiet --editable '.[bench]'
	touch $@
