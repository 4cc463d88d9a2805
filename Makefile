PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/core
	$(BIN)/nbcli train sample_data/corpus -m .venv/demo.json
	$(BIN)/nbcli classify sample_data/mail.txt -m .venv/demo.json

test: .venv/dev
	$(BIN)/pytest -n auto --maxprocesses 4 $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev
	$(BIN)/python -m benchmarks.speed $(corpora) $(ARGS)

# bench-later-mail runs benchmarks/later_mail.py, and so on.
bench-%: .venv/dev
	$(BIN)/python -m benchmarks.$(subst -,_,$*) $(corpora) $(ARGS)

corpora = "$(or $(CORPORA),$(error name the folder of corpora, as in make $@ CORPORA=~/corpora; docs/benchmarks.md lists them))"

.venv/core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/dev: .venv/core
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
