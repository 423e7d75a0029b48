PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check $(PIP_ARGS)
SOURCES := schemas workers $(filter-out %/__pycache__,$(wildcard services/*))

.PHONY: run test lint bench drill install lock

run: install
	@scripts/install-redis
	$(BIN)/weighbridge serve --demo $(ARGS)

install: .venv/installed build/source

# Many tests wait for a server, so one more than the cores run at once. They start hundreds of
# processes, which must not each compile the project again.
test: .venv/installed-dev
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses=$$(($$(nproc) + 1)) \
		--dist=loadgroup --no-loadscope-reorder $(ARGS)

lint: .venv/installed-dev build/source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	cd build/source && ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache --no-logo

# Checkers go by the names of folders, so they are shown the package as it is installed.
build/source: services
	rm -rf $@ && mkdir -p $@/weighbridge
	cd $@/weighbridge && ln -s $(addprefix ../../../,$(SOURCES)) .

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks$(if $(OF),.$(OF)) $(ARGS)

drill: .venv/installed-dev
	$(BIN)/python -m tests.drill $(ARGS)

# Needs uv. The options keep any registry's address out of the files.
LOCK := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--generate-hashes --no-header --no-annotate
lock:
	$(LOCK) --extra dev --output-file requirements-dev.lock
	$(LOCK) --constraints requirements-dev.lock --output-file requirements.lock

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed.")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/install-package python3-venv
	$(PYTHON) -m venv .venv

.venv/installed: requirements.lock pyproject.toml | $(BIN)/pip
	$(PIP) --require-hashes --requirement requirements.lock
	$(PIP) --no-deps --editable .
	@touch $@

.venv/installed-dev: requirements-dev.lock .venv/installed
	$(PIP) --require-hashes --requirement requirements-dev.lock
	@touch $@
