# Each target sets up what it needs, in .venv. Only some Python 3, or uv, has to be there already:
# a Python that Tickerfeed runs on is picked or fetched. PYTHON=... can name one.

VENV ?= .venv
DATA ?= ../shared/data
BIN := $(VENV)/bin
UV := $(or $(shell command -v uv),$(BIN)/uv)
export PATH := $(abspath $(BIN)):$(PATH):$(abspath $(VENV))/tools/bin

.PHONY: help demo test lint bench faults install-test tools venv

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-13s %s\n", $$1, $$2}' Makefile

demo: $(VENV)/installed ## Watch a simulated trading day (ARGS=--kafka or --serve)
	@"$(BIN)/tickerfeed" demo $(ARGS)

test: tools ## Run the tests, on real Kafka and Redis (ARGS go to pytest)
	"$(BIN)/pytest" --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/installed-dev ## Check style, types and the layers' imports
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy" --strict
	"$(BIN)/lint-imports"

bench: tools $(VENV)/installed-bench ## Run the benchmarks (DATA is the data folder; ARGS may name some)
	"$(BIN)/python" -m benchmarks --data "$(DATA)" $(ARGS)

faults: tools ## Run the fault suite at length, and print its figures
	"$(BIN)/pytest" tests/cluster/test_faults.py tests/cluster/test_redis_faults.py tests/cluster/test_replicas.py tests/cluster/test_s3_home.py tests/streams/test_audit.py tests/batch/audit tests/streams/schema_registry --long -s $(ARGS)

install-test: tools ## Install the newest and the oldest supported versions, and run the demos there
	"$(BIN)/pytest" tests/cluster/test_install.py --long $(ARGS)

tools: $(VENV)/installed-dev ## Install Java, Redis and the tests' other programs where they are missing
	@sh .ci/install-tools "$(abspath $(VENV))/tools"

venv:
	@sh .ci/make-venv "$(VENV)" $(PYTHON)

$(VENV)/installed: pyproject.toml | venv
	"$(UV)" pip install --python "$(BIN)/python" --editable .
	@touch "$@"

# Compiled now, because tests start many processes, and where Python may not write bytecode each would do it.
$(VENV)/installed-%: pyproject.toml | venv
	"$(UV)" pip install --compile-bytecode --python "$(BIN)/python" --editable ".[$*]"
	@touch "$@" "$(VENV)/installed"
