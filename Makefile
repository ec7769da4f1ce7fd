PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal
# Each core has a worker, and the pictures are small, so Mesa's own threads only cost time. Most
# programs draw a few pixels once, so optimising them would take longer than it saves.
QUICK_GL := LP_NUM_THREADS=0 GALLIVM_PERF=nopt
# The other runs hold Mesa to OpenGL 3.3. Newer drivers copy pictures in another way.
NEWER_GL := MESA_GL_VERSION_OVERRIDE=4.5 MESA_GLSL_VERSION_OVERRIDE=450

.PHONY: demo test test-zink test-wayland test-frozen lint site gallery pictures bench-peers

demo: .venv/.base
	@sh .ci/system-packages demo
	$(BIN)/ecsgl demo

test: .venv/.dev
	@sh .ci/system-packages test
	$(QUICK_GL) $(PYTEST)

# A limit on the size of files plays the full disk, and this driver keeps its memory in a file.
test-zink: .venv/.dev
	@sh .ci/system-packages zink
	$(QUICK_GL) sh .ci/with-zink $(PYTEST) tests/backends tests/gpu tests/render tests/windows \
		--ignore=tests/windows/test_notebook.py -k "not full_disk"

# The examples' tests place and focus their windows, which Wayland does not allow.
test-wayland: .venv/.dev
	@sh .ci/system-packages wayland
	PYGLFW_LIBRARY_VARIANT=wayland $(NEWER_GL) $(BIN)/pytest --ignore=tests/examples

test-frozen: .venv/.dev
	@sh .ci/system-packages frozen
	$(BIN)/pytest -m frozen tests/test_packaging.py

lint: .venv/.dev
	$(BIN)/python .ci/lint.py

site: .venv/.dev
	$(BIN)/mkdocs build
	@echo 'To read it: $(BIN)/python -m http.server --bind 127.0.0.1 --directory build/site'

# To redraw only some: make gallery ARGS="boids shooter"
gallery: .venv/.dev
	@sh .ci/system-packages demo
	$(BIN)/python docs/tools/gallery.py $(ARGS)

pictures: .venv/.dev
	@sh .ci/system-packages demo
	$(BIN)/python docs/tools/pictures.py $(ARGS)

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
bench-peers: .venv-peers/.installed
	@sh .ci/system-packages bench
	.venv-peers/bin/python -m benchmarks $(or $(ARGS),--all)

.venv-peers/.installed: pyproject.toml benchmarks/peers/requirements.txt
	@sh .ci/system-packages venv $(PYTHON)
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --editable ".[audio,gui,physics,spatial]" --requirement benchmarks/peers/requirements.txt
# pyrender pins a PyOpenGL that is too old for MuJoCo. Both run on this one.
	.venv-peers/bin/pip install --quiet --no-warn-conflicts PyOpenGL==4.0.0
	@touch $@
