PYTHON ?= python3
# `make demo TORCH=cpu` takes PyTorch without CUDA's libraries, from PyTorch's own index.
TORCH ?=

BIN := .venv/bin
UV := $(or $(shell command -v uv),.tools/uv/bin/uv)
VERSION := $(shell cat .python-version)
INSTALL := $(UV) pip install --quiet --compile-bytecode --python .venv --constraint constraints.txt \
	$(if $(TORCH),--torch-backend $(TORCH))
# A Python that uv fetches stays in the checkout, where a service's own user can read it too.
export UV_PYTHON_INSTALL_DIR ?= $(CURDIR)/.tools/python

.PHONY: demo test faults lint install lock

demo: install demo/labels.csv
	$(BIN)/camsift score demo/archive --out demo/out --labels demo/labels.csv

test: .venv/has-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

faults: .venv/has-dev
	$(BIN)/pytest -m '' tests/cluster/test_faults.py tests/cluster/test_scale.py

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/has-camsift

lock: | $(UV)
	$(UV) pip compile --quiet --upgrade --python-version $(VERSION) --all-extras --group dev pyproject.toml \
		--no-annotate --custom-compile-command 'make lock' --output-file constraints.txt

.tools/uv/bin/uv:
	@{ $(PYTHON) -m venv .tools/uv && .tools/uv/bin/pip install --constraint constraints.txt uv; } >/dev/null 2>&1 \
		|| { echo "camsift needs uv: install it (https://docs.astral.sh/uv), and run make again." >&2; exit 1; }

.venv/is-$(VERSION): | $(UV)
	@$(UV) venv --quiet --clear --seed --python $(VERSION) .venv 2>/dev/null \
		|| { echo "camsift needs Python $(VERSION), and uv could not find or fetch it: install python$(VERSION), and run make again." >&2; exit 1; }
	@touch $@

.venv/has-camsift: pyproject.toml constraints.txt .venv/is-$(VERSION) | $(UV)
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q distributed
	@touch $@

.venv/has-dev: .venv/has-camsift
	$(INSTALL) --editable '.[paper]' --group dev
	@touch $@

# The labels are written last, so an interrupted rendering is done again.
demo/labels.csv: | install
	$(BIN)/python -m scenes.demo demo
