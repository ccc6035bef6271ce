PYTHON ?= python$(shell cat .python-version)
CORES ?= all
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin
SCRIPTS := recipe faults black_box

.PHONY: run test bench results studies $(SCRIPTS) lint

run: .venv/installed
	$(BIN)/snakemake demo --cores $(CORES)

test: .venv/installed
	$(BIN)/pytest -n 2 --dist loadfile $(TESTS)

bench: .venv/installed
	PYTHONPATH=$(CURDIR)/scripts $(BIN)/python benchmarks/run.py $(GROUPS)

# Everything in docs/results.md, from a folder `recordings` here. Each script takes a core of its own.
results: .venv/installed
	$(MAKE) --jobs studies $(SCRIPTS)

studies: .venv/installed
	$(BIN)/snakemake --cores $(CORES) --configfile benchmarks/results.yaml

$(SCRIPTS): .venv/installed
	mkdir -p results
	OMP_NUM_THREADS=1 PYTHONPATH=scripts $(BIN)/python benchmarks/$@.py recordings > results/$@.txt

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint
	$(BIN)/mypy

.venv/installed: envs/requirements.txt envs/development.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r envs/development.txt
	touch $@
