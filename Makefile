PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test check

demo: .venv/.demo
	$(BIN)/reasonbook demo $(ARGS)

# The tests start many processes, and already run one on each core.
test: .venv/.test
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto $(ARGS)

check: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.demo: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Reasonbook into .venv. The first time takes a few minutes."
	$(INSTALL) --editable .
	@touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Reasonbook and its test tools into .venv. The first time takes a few minutes."
	$(INSTALL) --editable '.[dev,xgboost,lightgbm,catboost,onnx,ses,bisg]'
	@touch $@ .venv/.demo
