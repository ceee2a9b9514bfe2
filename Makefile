PYTHON ?= python3
VENV := .venv
BUILD_SETTINGS := build-dir=build/editable
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
NATIVE_SOURCES := pyproject.toml CMakeLists.txt $(wildcard core/src/*.* core/src/kernels/*.*)
BUILD_REQUIRES := import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")

export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test sanitize lint generate wheel

demo: $(INSTALLED)
	$(BIN)/python examples/train_digits.py

# Several test processes share the cores, so idle OpenMP threads must not spin.
test: $(INSTALLED)
	OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 8

# The native kernels' tests under AddressSanitizer, in an environment and a build of their own.
# Python links neither library, and the sanitizer must find both when the process starts.
sanitize:
	$(MAKE) build/sanitize/venv/installed VENV=build/sanitize/venv \
		BUILD_SETTINGS="build-dir=build/sanitize/cmake cmake.define.ADDBACK_SANITIZE=ON \
		cmake.build-type=RelWithDebInfo install.strip=false"
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0 OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 \
		build/sanitize/venv/bin/pytest -q --capture=sys \
		tests/ops/test_native_kernels.py tests/executor/test_fusion.py tests/executor/test_profile.py

lint: $(INSTALLED)
	$(BIN)/python tools/generate.py --check
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --scripts-are-modules $(wildcard tools/*.py examples/*.py)

# The operators' type stubs and docs/operators.md.
generate: $(INSTALLED)
	$(BIN)/python tools/generate.py

wheel: $(INSTALLED)
	rm -rf dist
	$(BIN)/python -m build

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# The build tools live in the environment, so that a rebuild compiles only what changed.
$(INSTALLED): $(NATIVE_SOURCES) | $(BIN)/python
	$(BIN)/python -c '$(BUILD_REQUIRES)' > $(VENV)/build-requirements.txt
	$(BIN)/pip install -q -r $(VENV)/build-requirements.txt cmake ninja
	$(BIN)/pip install -q --no-build-isolation $(addprefix --config-settings=,$(BUILD_SETTINGS)) -e '.[dev]'
	touch $@
