# Each target first installs what it needs; see scripts/setup. `make test LLVM=15` picks a version of LLVM.

CARGO ?= cargo
SETUP = scripts/setup $(if $(LLVM),--llvm $(LLVM))
FEATURES = --no-default-features --features cli,$$llvm
PROGRAM = $(or $(CARGO_TARGET_DIR),target)/release/qlpipe

.PHONY: build demo test lint

build:
	@llvm=$$($(SETUP)) && set -x && $(CARGO) build --release $(FEATURES)

demo: build
	"$(PROGRAM)" render raymarch -o demo.png
	@echo "The picture is at $$PWD/demo.png"

test:
	scripts/test-setup
	@llvm=$$($(SETUP) --test) && set -x && QLPIPE_CACHE=off $(CARGO) test --workspace $(FEATURES)

lint:
	@llvm=$$($(SETUP) --lint) && set -x && $(CARGO) fmt --all --check && \
		$(CARGO) clippy --workspace --all-targets $(FEATURES) -- -D warnings
