# Any Python 3 will do. If Rhexis does not support it, make_venv.py looks for one that it does.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable
# These run side by side. The others keep pace with a clock, and need the cores to themselves.
OFFLINE := tests/eval tests/export tests/models tests/configs $(addprefix tests/stream/,bundle case engine files) \
	$(addprefix tests/stream/video/test_,dicom.py files.py frame.py hardware.py identity.py live_clock.py parts.py) \
	$(addprefix tests/stream/video/test_,shapes.py splitting.py stills.py times.py tracks.py truncation.py) \
	$(addprefix tests/cli/test_,bench.py commands.py diagnosis.py users_files.py) \
	tests/stream/display/test_score_labels.py tests/stream/test_redaction.py tests/test_layout.py tests/test_make_venv.py

.PHONY: demo test lint

demo: .venv/runtime-installed
	$(BIN)/rhexis demo $(ARGS)

# Each of the two workers gets one thread. With more, PyTorch's threads spin while they wait for the other worker's core.
test: .venv/dev-installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(OFFLINE) $(ARGS)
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
