PYTHON ?= python3
BIN := .venv/bin
KAPPA := $(BIN)/kappa

.PHONY: install example table1 style lint quick test lowest golden benchmark lock

install: .venv/installed

.tools/installed:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv==0.14.0 pyyaml \
		"py-rattler==0.30.0; python_version >= '3.10'" "py-rattler==0.25.0; python_version < '3.10'"
	touch $@

.venv/installed: .tools/installed pyproject.toml requirements.txt
	.tools/bin/python scripts/install.py
	touch $@

example: install
	$(KAPPA) fit configs/cam.yaml --out runs/cam
	$(KAPPA) report runs/cam

# The paper's analysis, checked. With DATA=FILE it runs on the real CAM data, in the stand-in's columns.
PUBLISHED := tests/reference/table1_published.csv --statistic mean --tolerance-sd 2.5
table1: install
ifdef DATA
	$(KAPPA) fit configs/cam.yaml --out runs/cam-real --set note= \
		--set "data.file='$$(cd "$$(dirname "$$DATA")" && pwd)/$$(basename "$$DATA")'"
	$(KAPPA) check runs/cam-real $(PUBLISHED)
else
	$(KAPPA) fit configs/cam.yaml --out runs/cam
	@echo "Against an independent program's posterior for the same synthetic data:"
	$(KAPPA) check runs/cam tests/reference/cam_like_posterior.csv
	@echo "Against the published Table 1. The stand-in was tuned to it, so this reproduces nothing of the study:"
	$(KAPPA) check runs/cam $(PUBLISHED)
endif

style: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

lint: style
	$(BIN)/mypy

quick: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow"

# On an empty cache mypy takes minutes, and so does compiling Stan, so the two run side by side.
test: style
	$(BIN)/mypy & \
	$(MAKE) table1 && $(BIN)/pytest --numprocesses 2 --dist worksteal --durations 10; \
	tests=$$?; wait $$! && exit $$tests

# The tests at the lowest versions that pyproject.toml allows. TESTS="tests/cli" picks some.
lowest: install
	.tools/bin/uv venv --quiet --clear --python $(BIN)/python .tools/lowest
	.tools/bin/uv pip install --quiet --python .tools/lowest --resolution lowest-direct --only-binary :all: \
		-r pyproject.toml --extra jags --extra dask
	.tools/bin/uv pip freeze --quiet --python .tools/lowest > .tools/lowest/pins.txt
	.tools/bin/uv pip install --quiet --python .tools/lowest -c .tools/lowest/pins.txt -e ".[dev]"
	.tools/lowest/bin/pytest $(TESTS)

# Rewrite the golden model programs after a deliberate change to the templates.
golden: install
	KAPPA_REWRITE_GOLDEN=1 $(BIN)/pytest tests/bayes/test_render.py

.tools/peers/installed: benchmarks/peers/requirements.txt .venv/installed
	.tools/bin/uv venv --quiet --allow-existing --python $(BIN)/python .tools/peers
	.tools/bin/uv pip install --quiet --compile-bytecode --python .tools/peers -r $<
	touch $@

# Needs an otherwise idle machine. PARTS="cam jags" picks some parts.
benchmark: install .tools/peers/installed
	$(BIN)/python -m benchmarks.run $(PARTS)

# Pin every dependency anew after a change to pyproject.toml.
lock: .tools/installed
	.tools/bin/uv pip compile --quiet --universal --python-version 3.12 --all-extras --no-header --no-annotate \
		pyproject.toml -o requirements.txt

include studies/studies.mk
