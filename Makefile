# A thin front for CMake. Plain `make` only builds; the targets that need more install it first.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
VENV := .venv
PYTHON := $(VENV)/bin/python
NVML_INCLUDE = $(shell $(PYTHON) scripts/nvml_include.py)
C_FILES = $(shell find include src examples sim tests bench -name '*.[ch]')

MAKEFLAGS += --no-print-directory
configure = cmake -S . -B $(1) --log-level=WARNING $(2)
compile = cmake --build $(1) --parallel $(JOBS)

.PHONY: all deps run install test lint format records bench screenshot check-gpu dev sanitized clean

all:
	@test -f build/Makefile || $(call configure,build)
	@$(call compile,build)

deps:
	@scripts/deps.sh all

run:
	@scripts/deps.sh build
	@$(MAKE) all
	@build/warptop; code=$$?; [ $$code = 3 ] || exit $$code; \
	echo 'No GPU can be read here, so this is the demo: build/warptop --demo' >&2; \
	sleep 2; build/warptop --demo

install: all
	@DESTDIR='$(DESTDIR)' cmake --install build --prefix '$(PREFIX)'

# The program as it ships, with the simulator, the unit tests and the benchmark's baseline.
dev: deps
	@$(call configure,build,-DWARPTOP_STRICT=ON -DWARPTOP_NVML_INCLUDE='$(NVML_INCLUDE)')
	@$(call compile,build)

sanitized: deps
	@$(call configure,build/sanitized,-DWARPTOP_STRICT=ON -DWARPTOP_NVML_INCLUDE='$(NVML_INCLUDE)' \
		-DWARPTOP_SANITIZE=address$(comma)undefined$(comma)float-cast-overflow -DCMAKE_BUILD_TYPE=Debug)
	@$(call compile,build/sanitized)

comma := ,

test: dev sanitized
	ctest --test-dir build --output-on-failure
	ctest --test-dir build/sanitized --output-on-failure
	$(PYTHON) -m pytest -n 4 --build=build
	$(PYTHON) -m pytest -n 4 --build=build/sanitized

lint: dev
	$(VENV)/bin/clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter-out examples/%,$(filter %.c,$(C_FILES))) | \
		xargs -P $(JOBS) -n 1 clang-tidy -p build --quiet
	clang-tidy --quiet examples/c/*.c -- -Iinclude $$(pkg-config --cflags mpich)
	$(PYTHON) scripts/check_layers.py
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	shellcheck .ci/run scripts/*.sh

format: deps
	$(VENV)/bin/clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format

# After a change to the metric table.
records: all
	python3 scripts/python_records.py build/warptop > python/warptop/_records.py

bench: dev
	@scripts/deps.sh bench
	$(PYTHON) bench/run.py
	$(PYTHON) bench/recordings.py
	$(PYTHON) bench/library.py
	build/bench/straggler_trials

screenshot: dev
	$(PYTHON) scripts/screenshot.py "build/warptop --demo" docs/screenshot.png

# Installs nothing, so that it works without a network.
check-gpu: all
	@$(call compile,build) --target gpu_load gpu_latencies
	@python3 tests/gpu/check.py

clean:
	rm -rf build
