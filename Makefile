PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint messages pins

# A short tour of the behavioural suites on the embedded model, which ends in a verdict.
demo: .venv/.demo
	$(BIN)/stakes run

# Many tests start Python anew, which would compile the source each time if it may not cache it.
test: lint
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Bring the catalogues in src/stakes/locale up to date with the source.
messages: .venv/.test
	$(BIN)/python tools/update_messages.py

# Pin whatever is installed now.
pins: .venv/.test
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Stakes needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.demo: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Stakes into .venv"
	@$(INSTALL) '.[local]'
	@touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Stakes and its test tools into .venv"
	@$(INSTALL) '.[local,data,cluster,dev]'
	@touch $@
