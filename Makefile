PYTHON ?= python3
LOWEST ?= .venv-lowest
BIN := .venv/bin
IS_SUPPORTED := -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))'

# Makes the environment $(1), unless it has a supported Python and pip already.
define environment
	@$(1)/bin/python $(IS_SUPPORTED) 2>/dev/null && test -x $(1)/bin/pip || { \
	  $(PYTHON) $(IS_SUPPORTED) || { \
	    echo "IGPL Explorer needs Python 3.11 to 3.14, and $(PYTHON) is $$($(PYTHON) --version 2>&1)." >&2; \
	    echo "Name another, as in: make $(or $(MAKECMDGOALS),run) PYTHON=python3.12" >&2; \
	    exit 1; \
	  }; \
	  echo "Making $(1)"; \
	  $(PYTHON) -m venv $$(test -f $(1)/pyvenv.cfg && echo --clear) $(1); \
	}
endef

.PHONY: run quick test test-lowest lint bench afresh

run: .venv/.app
	$(BIN)/igpl

# Every test that is not marked slow.
quick: .venv/.dev
	$(BIN)/pytest -m "not slow" $(ONLY)

test: .venv/.dev
	$(BIN)/pytest

# The same tests, with every dependency at the lower bound that pyproject.toml gives it.
test-lowest:
	$(call environment,$(LOWEST))
	sed -n 's/^    "\(.*\)>=\(.*\)",$$/\1==\2/p' pyproject.toml > $(LOWEST)/lowest.txt
	$(LOWEST)/bin/pip install -r $(LOWEST)/lowest.txt -r requirements-dev.txt --editable .
	$(LOWEST)/bin/pytest $(ONLY)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ONLY)

# An environment whose Python is gone or unsupported is made afresh.
.venv/.app: pyproject.toml requirements.txt $(shell $(BIN)/python $(IS_SUPPORTED) 2>/dev/null || echo afresh)
	$(call environment,.venv)
	$(BIN)/pip install -r requirements.txt --editable .
	touch $@

.venv/.dev: .venv/.app requirements-dev.txt requirements-ray.txt requirements-als.txt
	$(BIN)/pip install -r requirements.txt -r requirements-dev.txt -r requirements-ray.txt -r requirements-als.txt
	touch $@

.venv/.bench: .venv/.dev requirements-bench.txt
	$(BIN)/pip install -r requirements.txt -r requirements-bench.txt
	touch $@
