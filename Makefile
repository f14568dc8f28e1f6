PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
NBVAL := $(BIN)/pytest -q --nbval-lax --nbval-current-env notebooks

.PHONY: book test lint unit notebooks bench gpu

book: $(READY)
	$(BIN)/fairrepro book

test: lint unit notebooks

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

unit: $(READY)
	$(BIN)/pytest

# Every notebook as published, and then computed from an empty cache.
notebooks: $(READY)
	$(NBVAL)
	rm -rf _build/smoke
	FAIRREPRO_SCALE=smoke FAIRREPRO_CACHE="$(CURDIR)/_build/smoke" $(NBVAL)

gpu: $(READY)
	$(BIN)/python -m benchmarks.gpu

bench: $(READY)
	$(BIN)/python -m benchmarks

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
