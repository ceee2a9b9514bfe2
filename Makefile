PYTHON ?= python3
VENV := .venv
BUILD_SETTINGS := build-dir=build/editable
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
NATIVE_SOURCES := pyproject.toml CMakeLists.txt $(wildcard core/src/*.* ops/native/src/*.*)
BUILD_REQUIRES := import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")
MINUTES ?= 20
TESTS ?=
ONEDNN_VERSION ?= 3.13
ONEDNN_BUILD := build/onednn-$(ONEDNN_VERSION)
EXPLORING := tests/exploring tests/ops/native/test_native_kernels.py tests/executor/compiler/test_fusion.py tests/executor/compiler/test_bands.py
# Several test processes may share the cores, so idle OpenMP threads must not spin.
TEST_ENV := OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1

export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test test-onednn soak sanitize lint generate wheel

demo: $(INSTALLED)
	$(BIN)/python examples/train_digits.py

test: $(INSTALLED)
	$(TEST_ENV) $(BIN)/pytest -q -n auto --maxprocesses 8 $(TESTS)

# The tests on conda-forge's oneDNN, in an environment and a build of their own.
test-onednn: $(ONEDNN_BUILD)/conda/include/dnnl.hpp
	$(MAKE) test VENV=$(ONEDNN_BUILD)/venv \
		BUILD_SETTINGS="build-dir=$(ONEDNN_BUILD)/cmake cmake.define.ADDBACK_SYSTEM_ONEDNN=ON \
		cmake.define.dnnl_ROOT=$(CURDIR)/$(ONEDNN_BUILD)/conda"

# For MINUTES in all: arrays of over 2**31 elements once, then with fresh seeds the kernels on each
# instruction set, and the exploring tests.
soak: $(INSTALLED)
	end=$$(($$(date +%s) + 60 * $(MINUTES))); export $(TEST_ENV); \
		$(BIN)/pytest -q -m large && $(BIN)/python tests/exploring/soak.py $$end $(EXPLORING)

# The exploring tests under AddressSanitizer, in an environment and a build of their own.
# Python links neither library, and the sanitizer must find both when the process starts.
sanitize:
	$(MAKE) build/sanitize/venv/installed VENV=build/sanitize/venv \
		BUILD_SETTINGS="build-dir=build/sanitize/cmake cmake.define.ADDBACK_SANITIZE=ON \
		cmake.build-type=RelWithDebInfo install.strip=false"
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 $(TEST_ENV) \
		build/sanitize/venv/bin/pytest -q --capture=sys $(EXPLORING)

lint: $(INSTALLED)
	$(BIN)/python -m tools.generate --check
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --scripts-are-modules tools $(wildcard examples/*.py)

# The operators' type stubs and docs/operators.md.
generate: $(INSTALLED)
	$(BIN)/python -m tools.generate

wheel: $(INSTALLED)
	rm -rf dist
	$(BIN)/python -m build

$(ONEDNN_BUILD)/conda/include/dnnl.hpp:
	micromamba create -q -y -p $(CURDIR)/$(ONEDNN_BUILD)/conda --override-channels -c conda-forge \
		'onednn=$(ONEDNN_VERSION)=omp*'

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# The build tools live in the environment, so that a rebuild compiles only what changed.
$(INSTALLED): $(NATIVE_SOURCES) | $(BIN)/python
	$(BIN)/python -c '$(BUILD_REQUIRES)' > $(VENV)/build-requirements.txt
	$(BIN)/pip install -q -r $(VENV)/build-requirements.txt cmake ninja
	$(BIN)/pip install -q --no-build-isolation $(addprefix --config-settings=,$(BUILD_SETTINGS)) -e '.[dev]'
	touch $@
