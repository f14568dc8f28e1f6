PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
NOTEBOOKS := $(wildcard notebooks/*.ipynb)

.PHONY: book test lint unit notebooks bench

book: $(READY)
	$(BIN)/fairrepro book

test: lint unit notebooks

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

unit: $(READY)
	$(BIN)/pytest

# nbval takes no parameters, so it gets copies with the scale filled in, and an empty cache.
notebooks: $(READY)
	rm -rf _build/smoke && mkdir -p _build/smoke
	for notebook in $(NOTEBOOKS); do \
		$(BIN)/papermill --prepare-only --log-level ERROR -p scale smoke \
			$$notebook _build/smoke/$$(basename $$notebook) || exit; \
	done
	FAIRREPRO_CACHE="$(CURDIR)/_build/smoke/cache" \
		$(BIN)/pytest -q --nbval-lax --nbval-current-env $(NOTEBOOKS) _build/smoke/*.ipynb

bench: $(READY)
	$(BIN)/python -m benchmarks

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
