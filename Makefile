# Each target first installs what it needs; see scripts/setup. `make test LLVM=15` picks a version of LLVM.

CARGO ?= cargo
SETUP = scripts/setup $(if $(LLVM),--llvm $(LLVM))
FEATURES = --no-default-features --features cli,$$llvm
PRODUCTS = -p qlpipe -p qlpipe-vulkan $(FEATURES)
TARGET = $(or $(CARGO_TARGET_DIR),target)
PROGRAM = $(TARGET)/release/qlpipe
GOLDEN = $(CARGO) test --workspace $(FEATURES) --test cli golden
PYTHON = $(TARGET)/bench/python/bin/python
PROGRAMS = $(TARGET)/bench/programs
CLIENTS = $(TARGET)/clients
DIST = $(TARGET)/dist
TOOLS = $(TARGET)/python/tools
PACKAGE = $(TARGET)/python/debug/qlpipe
PREFIX ?= $(HOME)/.local

.NOTPARALLEL:
.PHONY: bench bench-cores bench-features bench-programs bench-python bench-scenes bench-twins build demo dist fuzz \
	golden golden-update install lint python-tools test test-clients test-dist test-install test-python test-soak wheel

# Builds the command and the driver. $(1) is for scripts/setup, and $(2) for Cargo.
release = llvm=$$($(SETUP) $(1)) && set -x && $(CARGO) build --release $(2) $(PRODUCTS) && \
	cp vulkan/qlpipe_icd.json "$(TARGET)/release/"

# Installs the command $(1) and the driver in the folder $(2) under $(3). The manifest goes where Vulkan's loader does not
# look, so that only a program that asks for the driver gets it.
install-under = install -D -t "$(3)/bin" "$(1)" && \
	install -D -m 644 -t "$(3)/lib/qlpipe" "$(2)/libqlpipe_vulkan.so" vulkan/qlpipe_icd.json

build:
	@$(call release)

# With LLVM linked in, the installed files outlive an upgrade or the removal of LLVM.
install:
	@$(call release,--static)
	$(call install-under,$(PROGRAM),$(TARGET)/release,$(DESTDIR)$(PREFIX))
	@echo "The command is $(DESTDIR)$(PREFIX)/bin/qlpipe"
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; *) echo "To run it as qlpipe, add $(PREFIX)/bin to PATH" ;; esac

# The shader is optimised by LLVM in any build, so this one leaves Rust unoptimised.
demo:
	@llvm=$$($(SETUP)) && set -x && CARGO_INCREMENTAL=0 $(CARGO) build --no-default-features --features cli-minimal,$$llvm
	"$(TARGET)/debug/qlpipe" render raymarch -o demo.png
	@echo "The picture is at $$PWD/demo.png"
	@echo "This quick build is unoptimised, and has no viewer, GLSL, WGSL or Vulkan driver."
	@echo "For all of qlpipe at full speed, run \`make install\`, or \`make build\` for $(PROGRAM)."

dist:
	rm -rf "$(DIST)/stage"
	@$(call release,--dist,--locked) && python3 -B scripts/licences.py "$(DIST)/stage/licences.txt" $(PRODUCTS)
	$(call install-under,$(PROGRAM),$(TARGET)/release,$(DIST)/stage/root/usr)
	scripts/dist "$(DIST)"

python-tools:
	@$(SETUP) --python >/dev/null
	[ -e "$(TOOLS)/bin/python" ] || python3 -m venv "$(TOOLS)"
	"$(TOOLS)/bin/python" -m pip install --quiet --disable-pip-version-check -r python/requirements.txt

wheel: python-tools
	@llvm=$$($(SETUP) --dist --wheel) && set -x && "$(TOOLS)/bin/python" -B scripts/wheel.py $$llvm "$(TARGET)"

test:
	@llvm=$$($(SETUP) --test) && set -x && QLPIPE_CACHE=off $(CARGO) test --workspace $(FEATURES)

# The Python package, put together from what `make test` builds.
test-python: python-tools
	@llvm=$$($(SETUP) --test) && set -x && $(CARGO) build --workspace $(FEATURES) --lib --tests
	rm -rf "$(PACKAGE)" && mkdir -p "$(PACKAGE)/driver" && cp python/qlpipe/*.py "$(PACKAGE)/"
	cp "$(TARGET)/debug/libqlpipe_python.so" "$(PACKAGE)/_native.abi3.so"
	cp "$(TARGET)/debug/deps/libqlpipe_vulkan.so" vulkan/qlpipe_icd.json "$(PACKAGE)/driver/"
	QLPIPE_CACHE=off QLPIPE_COMMAND="$(abspath $(TARGET))/debug/qlpipe" PYTHONPATH="$(abspath $(PACKAGE)/..)" \
		PYTHONDONTWRITEBYTECODE=1 "$(TOOLS)/bin/pytest" --quiet python/tests

# The tests that take minutes.
test-soak:
	@llvm=$$($(SETUP) --test) && set -x && $(CARGO) test --workspace $(FEATURES) --test driver -- --ignored

# Real programs on the driver that `make test` builds, installed. Xvfb starts outside `qlpipe vulkan --gl`, or it would use zink itself.
test-clients: export QLPIPE_CACHE = off
test-clients:
	@llvm=$$($(SETUP) --clients) && set -x && $(CARGO) test --workspace $(FEATURES) --no-run
	$(call install-under,$(TARGET)/debug/qlpipe,$(TARGET)/debug/deps,$(CLIENTS))
	[ -e "$(CLIENTS)/python/bin/python" ] || python3 -m venv "$(CLIENTS)/python"
	"$(CLIENTS)/python/bin/python" -m pip install --quiet --disable-pip-version-check -r tests/clients/requirements.txt
	"$(CLIENTS)/bin/qlpipe" vulkan "$(CLIENTS)/python/bin/python" -B tests/clients/webgpu.py
	"$(CLIENTS)/bin/qlpipe" vulkan "$(CLIENTS)/python/bin/python" -B tests/clients/webgl.py
	cp tests/clients/package.json "$(CLIENTS)/" && npm install --prefix "$(CLIENTS)" --silent --ignore-scripts --no-audit
	NODE_PATH="$(abspath $(CLIENTS))/node_modules" "$(CLIENTS)/bin/qlpipe" vulkan node tests/clients/dawn.cjs
	xvfb-run -a "$(CLIENTS)/bin/qlpipe" vulkan --gl "$(CLIENTS)/python/bin/python" -B tests/clients/opengl.py

# `make install`, the archive and the Debian package, in a new Debian root with no LLVM. mmdebstrap deletes it afterwards.
test-dist: dist
	@$(SETUP) --bare-root >/dev/null
	$(MAKE) install DESTDIR="$(DIST)/installed" PREFIX=/usr/local
	. /etc/os-release && mmdebstrap --variant=minbase \
		--customize-hook='sync-in "$(DIST)" /srv' --customize-hook='copy-in scripts/test-dist scripts/test-render /srv' \
		--customize-hook='chroot "$$1" /srv/test-dist' $$VERSION_CODENAME /dev/null
	rm -r "$(DIST)/installed"

test-install:
	@llvm=$$($(SETUP)) && set -x && scripts/test-install $$llvm "$(TARGET)"

# Checks the pictures' hashes, and the version in the renderer string, on the oldest and the newest LLVM.
golden:
	@for version in $(or $(LLVM),15 22); do \
		llvm=$$(scripts/setup --llvm $$version) && (set -x && $(GOLDEN)) || exit; \
	done

golden-update:
	@llvm=$$($(SETUP)) && set -x && QLPIPE_UPDATE_GOLDEN=1 $(GOLDEN)

bench: bench-scenes bench-programs bench-features bench-cores bench-python

# `ARGS=--help` lists the options.
bench-scenes: build
	@$(SETUP) --bench >/dev/null
	[ -e "$(PYTHON)" ] || python3 -m venv "$(TARGET)/bench/python"
	"$(PYTHON)" -m pip install --quiet --disable-pip-version-check -r benches/llvmpipe/requirements.txt
	"$(PYTHON)" -B benches/llvmpipe/compare.py --qlpipe "$(PROGRAM)" --out "$(TARGET)/bench" $(ARGS)

# `PROGRAM_ARGS=--help` lists the options. ncnn's own dependencies are for its model zoo, and are large.
bench-programs: build
	@$(SETUP) --programs >/dev/null
	[ -e "$(PYTHON)" ] || python3 -m venv "$(TARGET)/bench/python"
	"$(PYTHON)" -m pip install --quiet --disable-pip-version-check -r benches/programs/requirements.txt
	"$(PYTHON)" -m pip install --quiet --disable-pip-version-check --no-deps ncnn
	install -D -m 644 -t "$(PROGRAMS)" benches/programs/package.json
	npm install --prefix "$(PROGRAMS)" --silent --ignore-scripts --no-audit
	"$(PYTHON)" -B benches/programs/compare.py --driver "$(TARGET)/release/qlpipe_icd.json" --out "$(PROGRAMS)" $(PROGRAM_ARGS)

# One feature at a time against lavapipe. `FEATURE_ARGS=--help` lists the options and the cases.
bench-features: build
	@$(SETUP) --programs >/dev/null
	[ -e "$(PYTHON)" ] || python3 -m venv "$(TARGET)/bench/python"
	"$(PYTHON)" -m pip install --quiet --disable-pip-version-check -r benches/programs/requirements.txt
	"$(PYTHON)" -B -m benches.features.compare --driver "$(TARGET)/release/qlpipe_icd.json" $(FEATURE_ARGS)

bench-cores: build
	python3 -B benches/cores.py --qlpipe "$(PROGRAM)"

# `MODELS` names model files. pyrender is installed without the PyOpenGL 3.1.0 that it pins.
bench-python: wheel
	@$(SETUP) --bench >/dev/null
	[ -e "$(PYTHON)" ] || python3 -m venv "$(TARGET)/bench/python"
	"$(PYTHON)" -m pip install --quiet --disable-pip-version-check -r benches/pyrender/requirements.txt
	"$(PYTHON)" -m pip install --quiet --disable-pip-version-check --no-deps --force-reinstall pyrender "$(TARGET)"/wheels/*.whl
	"$(PYTHON)" -B benches/pyrender/compare.py $(MODELS)

# Each scene in Qlang against its twin in GLSL.
bench-twins: build
	@$(SETUP) --twins >/dev/null
	python3 -B benches/twins.py --qlpipe "$(PROGRAM)" --out "$(TARGET)/bench/twins" $(ARGS)

# Ten minutes for each target. `make fuzz ARGS="--seconds 60 formatter"` runs one for a minute; see scripts/fuzz.
fuzz:
	scripts/fuzz $(ARGS)

# The fuzzing crates are outside the workspace. Clippy links nothing, so it is told not to build libFuzzer.
lint: python-tools
	@llvm=$$($(SETUP) --lint) && set -x && $(CARGO) fmt --all --check && \
		$(CARGO) clippy --workspace --all-targets $(FEATURES) -- -D warnings
	"$(TOOLS)/bin/ruff" check --no-cache && "$(TOOLS)/bin/ruff" format --no-cache --check
	cd python && "$(abspath $(TOOLS))/bin/mypy" --cache-dir "$(abspath $(TARGET))/python/mypy" qlpipe
	@for manifest in $(wildcard */fuzz/Cargo.toml); do (set -x && $(CARGO) fmt --manifest-path $$manifest --check && \
		CUSTOM_LIBFUZZER_PATH=unused/libfuzzer.a CARGO_PROFILE_DEV_DEBUG=false \
		$(CARGO) clippy --manifest-path $$manifest --target-dir "$(TARGET)" -- -D warnings) || exit; done
