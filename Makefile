# Short cuts over CMake for Debian and Ubuntu. Elsewhere, use CMake itself: see docs/installing.md.
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

.PHONY: all demo test test-cluster test-mpis test-pythons fuzz package bench lint format clean

all:
	@scripts/install-packages build
	cmake --preset default $(CMAKE_FLAGS)
	cmake --build --preset default -j $(JOBS)

demo: all
	build/bin/forerun demo -o build/demo.run

# The tools that test and lint the HTML pages. The build needs none of them.
WEB_TOOLS = node_modules/.package-lock.json
$(WEB_TOOLS): package-lock.json
	@scripts/install-packages web
	npm ci

test: $(WEB_TOOLS)
	@scripts/install-packages build test programs web
	cmake --preset default $(CMAKE_FLAGS)
	cmake --build --preset default -j $(JOBS)
	ctest --preset default -E '^cluster' -LE once
	cmake --preset sanitize $(CMAKE_FLAGS)
	cmake --build --preset sanitize -j $(JOBS)
	ctest --preset sanitize -E '^cluster'

# Needs root, and takes minutes. Each test skips, with its reason, where it cannot run.
test-cluster: all
	@scripts/install-packages test cluster
	cmake --preset default $(CMAKE_FLAGS)
	ctest --preset default -R '^cluster' --verbose

# Downloads five MPIs, an old C library and Julia from conda-forge.
test-mpis: all
	@scripts/install-packages test programs
	scripts/install-mpis $(CURDIR)/build/mpis
	bats --print-output-on-failure tests/mpis
	PATH=$$PATH:$(CURDIR)/build/mpis/julia/bin bats --print-output-on-failure -f Julia tests/cli/programs.bats

# Downloads CPython 3.8 to 3.14 from conda-forge.
test-pythons: all
	@scripts/install-packages test
	scripts/install-pythons $(CURDIR)/build/pythons
	bats --print-output-on-failure tests/pythons

SECONDS_EACH ?= 60
fuzz:
	@scripts/install-packages build test fuzz
	cmake --preset fuzz $(CMAKE_FLAGS)
	cmake --build build/fuzz -j $(JOBS) --target fuzzer
	scripts/fuzz $(SECONDS_EACH) $(ONLY)

package: all
	cd build && cpack

bench: all $(WEB_TOOLS)
	@scripts/install-packages bench web
	bench/run $(ONLY)

lint: $(WEB_TOOLS)
	@scripts/install-packages build test lint
	@command -v ruff >/dev/null || test -x build/tools/bin/ruff || \
		micromamba create -q -y -p $(CURDIR)/build/tools -c conda-forge ruff
	cmake --preset default $(CMAKE_FLAGS)
	scripts/lint

format: $(WEB_TOOLS)
	scripts/lint --format

clean:
	rm -rf build
