PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
COLAB := .venv/colab
NBVAL := $(BIN)/pytest -q --nbval-lax --nbval-current-env notebooks

.PHONY: book test lint unit notebooks colab bench gpu

book: $(READY)
	$(BIN)/fairrepro book

test: lint unit notebooks colab

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

unit: $(READY)
	$(BIN)/pytest

# Every notebook as published, and then computed from an empty cache.
notebooks: $(READY)
	FAIRREPRO_REPLAY_ONLY=1 $(NBVAL)
	rm -rf _build/smoke
	FAIRREPRO_SCALE=smoke FAIRREPRO_CACHE="$(CURDIR)/_build/smoke" $(NBVAL)

# The same, under Colab's versions of the packages.
colab: $(COLAB)/.ready
	$(COLAB)/bin/python -m tests.colab.check

gpu: $(READY)
	$(BIN)/python -m benchmarks.gpu

bench: $(READY)
	$(BIN)/python -m benchmarks

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# An environment that sees .venv's packages behind its own, so that torch is installed once.
$(COLAB)/.ready: tests/colab/versions.txt $(READY)
	$(BIN)/python -m venv --clear --without-pip $(COLAB)
	$(BIN)/python -c "import site; print(*site.getsitepackages(), '$(CURDIR)', sep='\n')" \
		> "$$($(COLAB)/bin/python -c 'import site; print(site.getsitepackages()[0])')/behind.pth"
	$(COLAB)/bin/python -m pip install --quiet --no-deps --no-compile --requirement $<
	touch $@
