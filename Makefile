PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: run test lint bench

## Serve the demo on loopback. `make run PORT=8001` picks another port.
run: .venv/.served
	$(BIN)/baserate serve --demo --port $(or $(PORT),8000)

test: .venv/.developed .venv/generator/.installed
	$(BIN)/python -m pytest -n 2 --dist loadfile

lint: .venv/.developed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

## Time everything beside its peers. `make bench SEED=7` repeats a run's data.
bench: .venv/.developed
	$(BIN)/python -m benchmarks $(if $(SEED),--seed $(SEED))

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "baserate needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.served: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/.developed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev]'
	touch $@ .venv/.served

# A test generates a client with this. It needs an older typer than we do, so it lives apart.
.venv/generator/.installed: | $(BIN)/python
	$(BIN)/python -m venv .venv/generator
	.venv/generator/bin/python -m pip install --quiet --disable-pip-version-check openapi-python-client==0.29.1
	touch $@
