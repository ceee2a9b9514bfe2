PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
NATIVE_SOURCES := pyproject.toml CMakeLists.txt $(wildcard core/src/*.* core/src/kernels/*.*)
BUILD_REQUIRES := import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")

export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint wheel

demo: $(INSTALLED)
	$(BIN)/python examples/train_digits.py

# Several test processes share the cores, so idle OpenMP threads must not spin.
test: $(INSTALLED)
	OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 8

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --scripts-are-modules $(wildcard tools/*.py examples/*.py)

wheel: $(INSTALLED)
	rm -rf dist
	$(BIN)/python -m build

$(BIN)/python:
	$(PYTHON) -m venv .venv

# The build tools live in the environment, so that a rebuild compiles only what changed.
$(INSTALLED): $(NATIVE_SOURCES) | $(BIN)/python
	$(BIN)/python -c '$(BUILD_REQUIRES)' > .venv/build-requirements.txt
	$(BIN)/pip install -q -r .venv/build-requirements.txt cmake ninja
	$(BIN)/pip install -q --no-build-isolation --config-settings build-dir=build/editable -e '.[dev]'
	touch $@
