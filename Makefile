# Any Python 3 will do. If Rhexis does not support it, make_venv.py looks for one that it does.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable
# These run side by side. The others keep pace with a clock, and need the cores to themselves.
OFFLINE := tests/eval tests/export tests/models tests/configs tests/stream/bundle tests/stream/case tests/stream/engine \
	$(addprefix tests/stream/video/test_,files.py frame.py hardware.py parts.py shapes.py stills.py times.py) \
	tests/cli/test_bench.py tests/cli/test_commands.py tests/test_layout.py tests/test_make_venv.py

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

.venv/runtime-installed: pyproject.toml constraints.txt
	$(PYTHON) make_venv.py
	$(INSTALL) .
	touch $@

.venv/dev-installed: pyproject.toml constraints.txt
	$(PYTHON) make_venv.py
	$(INSTALL) ".[eval,cluster,dev]"
	touch $@ .venv/runtime-installed
