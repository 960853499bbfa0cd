PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

# The tests start hundreds of Pythons, and each would compile the sources anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test behaviour lint types docs requirements

demo: $(READY)
	$(BIN)/reaudit demo

test: lint
	$(MAKE) --no-print-directory -j2 types behaviour

# By default xdist deals out long runs of neighbours, which gives one worker all the App's tests.
behaviour: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

types: $(READY)
	$(BIN)/mypy

docs: $(READY)
	$(BIN)/reaudit explain --all > docs/rules.md

# The Action installs only these.
requirements: $(READY)
	$(BIN)/python -m tests.support.requirements deploy/requirements-check.txt

$(READY): pyproject.toml deploy/requirements.txt deploy/requirements-dev.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q --disable-pip-version-check -r deploy/requirements-dev.txt
	$(BIN)/pip install -q --disable-pip-version-check --no-deps -e .
	touch $@

# Opt-in suites keep their targets beside their tests.
include $(wildcard tests/*/*.mk)
