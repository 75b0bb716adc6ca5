# A thin front for CMake. Plain `make` only builds; the targets that need more install it first.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
VENV := .venv
PYTHON := $(VENV)/bin/python
BIOME := $(CURDIR)/build/biome/bin/biome
PYTEST := $(PYTHON) -m pytest -n 4
FIXED_ADDRESSES := setarch --addr-no-randomize
# The shell asks, since make would do so before a recipe has installed the package.
NVML_INCLUDE = "$$($(PYTHON) scripts/nvml_include.py)"
C_FILES = $(shell find include src examples sim tests bench -name '*.[ch]')

MAKEFLAGS += --no-print-directory
configure = cmake -S . -B $(1) --log-level=WARNING $(2)
compile = cmake --build $(1) --parallel $(JOBS)

.NOTPARALLEL:
.PHONY: all deps run install dev sanitized test test-sanitized-units test-sanitized test-threads \
	fuzz soak lint format records bench link-order pictures dist gpu-kit check-gpu clean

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
dev:
	@scripts/deps.sh dev
	@$(call configure,build,-DWARPTOP_STRICT=ON -DWARPTOP_NVML_INCLUDE=$(NVML_INCLUDE))
	@$(call compile,build)

comma := ,
CHECKS := address$(comma)undefined$(comma)float-cast-overflow
sanitize = $(call configure,$(1),-DWARPTOP_STRICT=ON -DCMAKE_BUILD_TYPE=Debug -DWARPTOP_SANITIZE=$(2) \
	-DWARPTOP_NVML_INCLUDE=$(NVML_INCLUDE) $(3))

sanitized:
	@scripts/deps.sh dev
	@$(call sanitize,build/sanitized,$(CHECKS))
	@$(call compile,build/sanitized)

test: deps dev
	ctest --test-dir build --output-on-failure
	$(PYTEST) --build=build

test-sanitized-units: sanitized
	ctest --test-dir build/sanitized --output-on-failure

# Python reads the ordinary simulator, as it cannot load a sanitized one.
test-sanitized: deps dev test-sanitized-units
	$(PYTEST) --build=build/sanitized

# ThreadSanitizer needs the addresses that it expects.
test-threads: deps
	@$(call sanitize,build/threads,thread)
	@$(FIXED_ADDRESSES) $(call compile,build/threads) --target warptop sim_580 library_test
	$(FIXED_ADDRESSES) ctest --test-dir build/threads --output-on-failure -R library
	$(FIXED_ADDRESSES) $(PYTEST) --build=build/threads -m threads

# `make fuzz SECONDS=600` gives each target that long, with a new seed.
fuzz: dev
	@scripts/deps.sh fuzz
	@$(call sanitize,build/fuzz,fuzzer-no-link$(comma)$(CHECKS),-DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS=-O1)
	@$(call compile,build/fuzz) --target fuzzers
	$(FIXED_ADDRESSES) $(PYTHON) tests/fuzz/fuzzers.py $(SECONDS)

soak: deps dev
	WARPTOP_SOAK_SAMPLES=500000 $(PYTEST) --timeout=3600 -rP tests/program/test_soak.py
	WARPTOP_SEEDS=100 $(PYTEST) tests/program/test_chaos.py

lint: dev
	@scripts/deps.sh lint
	@$(VENV)/bin/clang-format --dry-run --Werror $(C_FILES)
	@printf '%s\n' $(filter-out examples/% tests/fuzz/% tests/program/%,$(filter %.c,$(C_FILES))) | \
		xargs -P $(JOBS) -n 1 clang-tidy -p build --quiet
	clang-tidy --quiet examples/c/*.c tests/program/jobs/*.c -- -Iinclude $$(pkg-config --cflags mpich)
	clang-tidy --quiet tests/program/cupti_abi.c -- -Isrc -isystem build/cupti/13.5/nvidia/cu13/include
	clang-tidy --quiet tests/program/intel_query.c --
	clang-tidy --quiet tests/fuzz/*.c -- -Isrc -D_GNU_SOURCE
	$(PYTHON) scripts/check_layers.py
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	cd src/serve/page && $(BIOME) ci --error-on-warnings
	shellcheck -x .ci/run scripts/*.sh

format:
	@scripts/deps.sh lint
	@$(VENV)/bin/clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format
	cd src/serve/page && $(BIOME) format --write

# After a change to the metric table.
records: all
	python3 scripts/python_records.py build/warptop > python/warptop/_records.py

bench: dev
	@scripts/deps.sh bench
	$(PYTHON) bench/peers.py
	$(PYTHON) bench/recordings.py
	$(PYTHON) bench/history.py
	$(PYTHON) bench/library.py
	$(PYTHON) bench/why.py
	$(PYTHON) bench/fleet.py
	$(PYTHON) bench/vendors.py
	build/bench/straggler_trials
	build/bench/progress_trials
	build/bench/tracer build/libwarptop_tracer.so

link-order: dev
	@scripts/deps.sh bench
	$(PYTHON) bench/live_functions.py > build/live_functions.txt
	mv build/live_functions.txt cmake/

pictures: deps dev
	$(PYTHON) scripts/pictures.py

dist: deps dev
	@scripts/deps.sh portable
	scripts/dist.sh
	scripts/gpu_kit.sh
	$(PYTEST) -m dist

gpu-kit:
	@scripts/gpu_kit.sh

# Without a GPU the check says that it did not run, which is no failure here.
check-gpu: gpu-kit
	@failed=0; for part in '' --kernels; do \
		dist/gpu-kit/check $$part -o "$${OUT:-build/check-gpu}"; \
		case $$? in 0) ;; 3) break ;; 1) failed=1 ;; *) exit 2 ;; esac; \
	done; exit $$failed

clean:
	rm -rf build dist
