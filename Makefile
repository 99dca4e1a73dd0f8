# make                      the tools, in target/release
# make test                 every test
# make lint                 formatting of Rust and Ludic, clippy, and ruff and mypy for the scripts
# make build/examples/NAME  an example, through each artifact on disk (see fence.mk)
# make bench, bench-build   run speed and build speed, beside C and Go
# make bench-library        the standard library beside Go, or only the FAMILIES given
# make bench-editor         the language server, beside a check and the pipe
# make fuzz                 each fuzz target, for FUZZ_SECONDS
# make dist                 an archive of the tools, in dist/

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
FUZZ_SECONDS ?= 600
BENCH_LINES ?= 100000

FENCE_BIN = $(CARGO_TARGET_DIR)/release/
TOOLS = $(addprefix $(FENCE_BIN),fence fence-parse fence-escape fence-frame fence-emit)
OWN_LUDIC = examples tools/fence/template tools/parse/prelude
SCRIPT_FOLDERS = benches examples tests tools
SCRIPTS = $(sort $(shell find $(SCRIPT_FOLDERS) -name '*.py'; grep -rlIE '^.!/usr/bin/env python' $(SCRIPT_FOLDERS)))
RELEASE = fence-$(lastword $(shell $(FENCE_BIN)fence --version))-$(shell uname -m)-$(shell uname -s | tr A-Z a-z)

.PHONY: tools test lint lint-scripts bench bench-build bench-library bench-editor fuzz dist clean

tools:
	$(CARGO) build --release --locked

test:
	$(CARGO) test --no-fail-fast --workspace --locked

lint: lint-scripts
	$(CARGO) run --quiet --locked -- fmt --check $(OWN_LUDIC)
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets --locked -- -D warnings
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check
	$(CARGO) clippy --manifest-path fuzz/Cargo.toml --target-dir $(CARGO_TARGET_DIR) --all-targets --locked -- -D warnings

# Several scripts are named `run`, so mypy takes one at a time.
lint-scripts:
	ruff check --no-cache --target-version py39 --ignore SIM905 $(SCRIPTS)
	for script in $(SCRIPTS); do mypy --strict --cache-dir $(CARGO_TARGET_DIR)/mypy $$script || exit; done

bench: tools
	benches/run --fence $(FENCE_BIN)fence

bench-build: tools
	benches/compile/run --fence $(FENCE_BIN)fence --lines $(BENCH_LINES)

bench-library: tools
	benches/library/run --fence $(FENCE_BIN)fence $(FAMILIES)

bench-editor: tools
	benches/editor/run --fence $(FENCE_BIN)fence --lines $(BENCH_LINES)

fuzz:
	fuzz/run $(FUZZ_SECONDS)

dist: tools
	rm -rf dist/$(RELEASE)
	install -D -t dist/$(RELEASE)/bin $(TOOLS)
	install -D -m 644 -t dist/$(RELEASE)/share/fence fence.mk
	install -m 644 docs/install.md dist/$(RELEASE)/README.md
	cp -R docs dist/$(RELEASE)/share/fence/docs
	$(FENCE_BIN)fence man dist/$(RELEASE)/share/man/man1
	tar -C dist -czf dist/$(RELEASE).tar.gz $(RELEASE)
	rm -r dist/$(RELEASE)

clean:
	$(CARGO) clean
	rm -rf build dist

include fence.mk

# Cargo decides whether the tools are stale, and make then looks at their age again.
$(TOOLS): tools ;
$(FENCE_BUILD)/fence.flags: $(TOOLS)
