# Short cuts over CMake for Debian and Ubuntu. Elsewhere, use CMake itself: see the README.
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

.PHONY: all demo test test-cluster bench lint format clean

all:
	@scripts/install-packages build
	cmake --preset default $(CMAKE_FLAGS)
	cmake --build --preset default -j $(JOBS)

demo: all
	build/bin/forerun demo -o build/demo.run

test:
	@scripts/install-packages build test
	cmake --preset default $(CMAKE_FLAGS)
	cmake --build --preset default -j $(JOBS)
	ctest --preset default -E '^cluster'
	cmake --preset sanitize $(CMAKE_FLAGS)
	cmake --build --preset sanitize -j $(JOBS)
	ctest --preset sanitize -E '^cluster'

# Needs root, and takes minutes. Each test skips, with its reason, where it cannot run.
test-cluster: all
	@scripts/install-packages test cluster
	cmake --preset default $(CMAKE_FLAGS)
	ctest --preset default -R '^cluster' --verbose

bench: all
	@scripts/install-packages bench
	bench/run $(ONLY)

lint:
	@scripts/install-packages build test lint
	cmake --preset default $(CMAKE_FLAGS)
	scripts/lint

format:
	scripts/lint --format

clean:
	rm -rf build
