PYTHON ?= python3
BIN := .venv/bin

.PHONY: run class quick test test-all check format benchmark

run: .venv/.run
	$(BIN)/streamlit run app.py

class: .venv/.run
	$(BIN)/fosmo --server.address 0.0.0.0

quick: .venv/.dev
	$(BIN)/pytest -n 2 --dist worksteal -m "not browser and not slow"

test: .venv/.dev
	$(BIN)/pytest -n 2 --dist worksteal -m "not extended"

test-all: .venv/.dev
	$(BIN)/pytest -n 2 --dist worksteal

check: .venv/.dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent check

format: .venv/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

benchmark: .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

# --clear, because a .venv left by a failed try may belong to another Python.
.venv/.made:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "fosmo needs Python 3.15 or later. Name one, as in: make run PYTHON=python3.15")'
	$(PYTHON) -m venv --clear .venv
	touch $@

# The package itself is installed too, so that a script downloaded from the dashboard can import it.
.venv/.run: .venv/.made requirements.txt
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.run pyproject.toml
	$(BIN)/pip install --quiet "pip>=25.1"
	$(BIN)/pip install --quiet --group dev
	touch $@

node_modules/.installed: package.json
	npm install --loglevel=error --no-audit --no-fund
	touch $@
