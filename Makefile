PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
BUILD_INPUTS := pyproject.toml setup.py $(shell find src/mapfold/kernels -name '*.py' -o -name '*.pxd')

.PHONY: demo test fuzz lint test-browser test-cluster test-install test-wheel test-lowest test-conda test-spark-3.5
.PHONY: chaos sanitize bench clean

demo: $(VENV)/.built
	$(BIN)/mapfold words examples/sample -n 10

test: $(VENV)/.extra-test
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

SEED ?= $(shell git rev-parse --short=12 HEAD)
fuzz: $(VENV)/.extra-test
	@echo "To try these cases again: make fuzz SEED=$(SEED)"
	SEED=$(SEED) EXAMPLES=$(or $(EXAMPLES),300) $(BIN)/python -m pytest -q -n auto --maxprocesses 4 -m "hypothesis or kernels"

lint: $(VENV)/.extra-dev $(VENV)/.extra-spark
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-browser: $(VENV)/.extra-test $(VENV)/.extra-dev
	$(BIN)/python -m pytest -q tests/browser

test-cluster: $(VENV)/.extra-test $(VENV)/.extra-spark $(VENV)/.extra-hdfs $(VENV)/.extra-s3
	$(INSTALL) -r tests/cluster/requirements.txt
	$(BIN)/python -m pytest -q tests/cluster

test-install: $(VENV)/.extra-test $(VENV)/.extra-dev
	$(BIN)/python -m pytest -q tests/install

PYTHONS ?= $(PYTHON)
test-wheel: $(VENV)/.extra-dev
	PYTHON=$(abspath $(BIN)/python) bash tests/install/wheels.sh $(PYTHONS)

# For the next three, TESTS may narrow the run with pytest's arguments.
test-lowest:
	LOWEST=1 bash tests/install/versions.sh $(PYTHON) $(TESTS)

VERSION ?= 3.15
test-conda: build/python-$(VERSION)/bin/python
	bash tests/install/versions.sh $< $(TESTS)

test-spark-3.5: $(VENV)/.extra-test $(VENV)/.extra-hdfs $(VENV)/.extra-s3 build/spark-3.5/pyspark
	$(INSTALL) -r tests/cluster/requirements.txt
	PYTHONPATH=$(abspath build/spark-3.5) $(BIN)/python -m pytest -q tests/cluster/test_*spark*.py $(TESTS)

build/python-%/bin/python:
	micromamba create --yes --quiet --prefix $(abspath build/python-$*) --channel conda-forge python=$*

build/spark-3.5/pyspark: | $(BIN)/python
	$(INSTALL) --target build/spark-3.5 'pyspark==3.5.*'

JOBS ?= 200
chaos: $(VENV)/.built
	$(BIN)/python tests/chaos.py $(JOBS)

sanitize: $(VENV)/.extra-test
	PYTHON=$(abspath $(BIN)/python) bash tests/sanitize.sh

bench: $(VENV)/.extra-spark
	$(INSTALL) -r benchmarks/requirements.txt
	$(BIN)/python -m compileall -q src  # as an ordinary installation would have
	$(BIN)/python -m benchmarks $(ROWS)

clean:
	rm -rf $(VENV) build dist src/*.egg-info src/mapfold/kernels/*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.built: $(BUILD_INPUTS) | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

# Installs what an extra needs, without compiling the package again.
$(VENV)/.extra-%: pyproject.toml | $(VENV)/.built
	$(BIN)/python -c "$$LIST_EXTRA" $* > $@.txt
	$(INSTALL) -r $@.txt
	@touch $@

test fuzz lint test-browser test-cluster test-install test-spark-3.5 sanitize bench: $(VENV)/.built

export LIST_EXTRA := import sys, tomllib; \
	print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"][sys.argv[1]], sep="\n")
