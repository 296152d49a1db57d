PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: bench demo generate help proto test lint types format clean

help: ## List what a contributor can do
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 12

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

bench: $(VENV)/has-bench ## Time ge-run beside its peers; ONLY="scatter rows" picks groups
	$(BIN)/python -m benchmarks $(ONLY)

lint: $(VENV)/has-test ## Check the style of all code
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

types: $(VENV)/has-test ## Check the types of the source
	$(BIN)/mypy --strict ge ops cli

format: $(VENV)/has-test ## Reformat all code
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# The oldest protoc that we support, since its output loads with every later protobuf. It needs an old
# protobuf itself, hence an environment of its own.
PROTOC_VENV ?= build/protoc

$(PROTOC_VENV)/has-protoc:
	$(PYTHON) -m venv $(PROTOC_VENV)
	$(PROTOC_VENV)/bin/python -m pip install --quiet grpcio-tools==1.62.3 'setuptools<81'
	@touch $@

proto: $(PROTOC_VENV)/has-protoc ## Remake ge/formats/*_pb2.py from proto/
	$(PROTOC_VENV)/bin/python -m grpc_tools.protoc --proto_path=ge/formats=proto --python_out=. --pyi_out=. proto/*.proto

clean: ## Remove the environment and everything generated
	rm -rf $(VENV) build dist ge_dump *.egg-info .mypy_cache .pytest_cache .ruff_cache .hypothesis
