# Each target first sets up its own environment in .venv. Pass overrides as `make run ARGS="algo=ga"`.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: run test lint generate test-slow benchmarks

run: $(VENV)/.with-base
	$(BIN)/python -m hyopt $(ARGS)

test: $(VENV)/.with-test
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(VENV)/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: $(VENV)/.with-base
	$(BIN)/python -m hyopt.app.generate

# Ray asks cloud metadata addresses when it starts, so its tests need a network with only loopback.
ISOLATED = $(if $(shell command -v unshare),unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$@"' -)

# Ray's launcher pins a cloudpickle with which submitit fails, and itself works with a later one.
test-slow: $(VENV)/.with-test $(VENV)/.with-ray $(VENV)/.with-slurm
	$(BIN)/python -m pip install --quiet --no-warn-conflicts "cloudpickle>=3.1"
	$(ISOLATED) $(BIN)/python -m pytest -m slow $(ARGS)

benchmarks: $(VENV)/.with-benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.with-benchmarks: PIP_OPTIONS = --build-constraint benchmarks/build-constraints.txt

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(PIP_OPTIONS) --editable ".[$*]"
	touch $@
