PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CXX_SOURCES = $(shell find ge/cxx tests/cxx benchmarks samples/scatter_elements -name '*.h' -o -name '*.cpp')

.PHONY: bench demo figures fuzz generate help proto test test-oldest test-torch wheel-check lint types format clean

help: ## List what a contributor can do
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 14

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@

demo: $(VENV)/has-core ## Run a sample, dump it, and compare the dump with golden data
	$(BIN)/ge-run samples/scatter_elements/graph.txt -o ge_dump
	$(BIN)/ge-run compare ge_dump samples/scatter_elements

generate: $(VENV)/has-test ## Remake the operator reference and the stubs from the registry
	$(BIN)/python -m tools.generate
	$(BIN)/ruff format --quiet ge/op ge/es

test: $(VENV)/has-test ## Run the tests
	$(BIN)/python -m pytest --quiet --numprocesses auto

TORCH_VENV ?= build/torch

# An environment of its own, so that the other tests never see PyTorch.
$(TORCH_VENV)/has-torch: pyproject.toml
	$(PYTHON) -m venv $(TORCH_VENV)
	$(TORCH_VENV)/bin/python -m pip install --quiet --editable '.[test-torch]'
	@touch $@

test-torch: $(TORCH_VENV)/has-torch ## Run the tests that need PyTorch and torchair
	$(TORCH_VENV)/bin/ge-run torch --setup
	$(TORCH_VENV)/bin/python -m pytest --quiet tests/pytorch

FUZZ_EXAMPLES ?= 3000

fuzz: $(VENV)/has-test ## Fuzz the parsers, the operators and whole graphs for longer; FUZZ_EXAMPLES says how long
	GE_RUN_FUZZ_EXAMPLES=$(FUZZ_EXAMPLES) $(BIN)/python -m pytest --quiet --numprocesses auto tests/fuzz

OLDEST_PYTHON ?= python3.10
OLDEST_VENV ?= build/oldest

# Each lower bound becomes a pin.
$(OLDEST_VENV)/has-test: pyproject.toml
	$(OLDEST_PYTHON) -m venv --clear $(OLDEST_VENV)
	sed -E 's/\[[a-z]+\]>=/>=/' $< | grep -oE '[a-z_-]+>=[0-9.]+' | sed 's/>=/==/' > $(OLDEST_VENV)/pins.txt
	$(OLDEST_VENV)/bin/python -m pip install --quiet --constraint $(OLDEST_VENV)/pins.txt --editable '.[test]'
	@touch $@

test-oldest: $(OLDEST_VENV)/has-test ## Run the tests on the oldest Python and dependencies that we allow
	$(OLDEST_VENV)/bin/python -m pytest --quiet --numprocesses auto

wheel-check: $(VENV)/has-test ## Install from a wheel, an sdist and a git URL, and use each; WAYS=wheel picks one
	$(BIN)/python -m tools.check_install $(WAYS)

bench: $(VENV)/has-bench ## Time ge-run beside its peers; ONLY="scatter rows" picks groups
	$(BIN)/python -m benchmarks $(ONLY)

figures: $(VENV)/has-bench ## Put the last full benchmark run into docs/performance.md
	$(BIN)/python -m benchmarks.report

lint: $(VENV)/has-test ## Check the style of all code
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@$(BIN)/clang-format --dry-run --Werror $(CXX_SOURCES)

types: $(VENV)/has-test ## Check the types of the source
	$(BIN)/mypy --strict ge ops cli

format: $(VENV)/has-test ## Reformat all code
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	@$(BIN)/clang-format -i $(CXX_SOURCES)

# The oldest protoc that we support, since its output loads with every later protobuf. It needs an old
# protobuf itself, hence an environment of its own.
PROTOC_VENV ?= build/protoc

$(PROTOC_VENV)/has-protoc:
	$(PYTHON) -m venv $(PROTOC_VENV)
	$(PROTOC_VENV)/bin/python -m pip install --quiet grpcio-tools==1.62.3 'setuptools<81'
	@touch $@

proto: $(PROTOC_VENV)/has-protoc ## Remake ge/formats/schemas/*_pb2.py from proto/
	$(PROTOC_VENV)/bin/python -m grpc_tools.protoc --proto_path=ge/formats/schemas=proto --python_out=. --pyi_out=. proto/*.proto

clean: ## Remove the environment and everything generated
	rm -rf $(VENV) build dist ge_dump *.egg-info .mypy_cache .pytest_cache .ruff_cache .hypothesis
