PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: tables verify test lint bench

tables: $(VENV)/runtime
	$(BIN)/tprd tables --out results

verify: $(VENV)/runtime
	$(BIN)/tprd verify --strict

test: $(VENV)/test
	$(BIN)/python -m pytest --numprocesses auto

lint: $(VENV)/test $(VENV)/lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench:
	$(PYTHON) benchmarks/run.py $(if $(QUICK),--quick)

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/runtime: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/test $(VENV)/lint: $(VENV)/%: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
