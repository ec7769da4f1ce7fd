PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint reference gallery bench-peers

demo: .venv/.base
	@sh .ci/system-packages demo
	$(BIN)/ecsgl demo

test: .venv/.dev
	@sh .ci/system-packages test
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

lint: .venv/.dev
	$(BIN)/python .ci/lint.py

reference: .venv/.dev
	$(BIN)/python docs/tools/reference.py build/reference

# To redraw only some: make gallery ARGS="boids shooter"
gallery: .venv/.dev
	@sh .ci/system-packages demo
	$(BIN)/python docs/tools/gallery.py $(ARGS)

$(BIN)/python:
	@sh .ci/system-packages venv $(PYTHON)
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev]"
	@touch $@ .venv/.base

# Options go in ARGS: make bench-peers ARGS="static bulk --no-raster"
ARGS ?= --all
bench-peers: .venv-peers/.installed
	@sh .ci/system-packages bench
	.venv-peers/bin/python -m benchmarks $(ARGS)

.venv-peers/.installed: pyproject.toml benchmarks/peers/requirements.txt
	@sh .ci/system-packages venv $(PYTHON)
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --editable ".[spatial]" --requirement benchmarks/peers/requirements.txt
	@touch $@
