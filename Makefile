PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable
# These run side by side. The others keep pace with a clock, and need the cores to themselves.
OFFLINE := tests/eval tests/export tests/models tests/stream/case tests/stream/engine

.PHONY: demo test lint

demo: .venv/runtime-installed
	$(BIN)/rhexis demo $(ARGS)

test: .venv/dev-installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(OFFLINE) $(ARGS)
	$(BIN)/pytest $(addprefix --ignore=,$(OFFLINE)) $(ARGS)

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runtime-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/dev-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[eval,cluster,dev]"
	touch $@ .venv/runtime-installed
