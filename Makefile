PYTHON ?= python3
BIN := .venv/bin
LEAN := $(if $(word 2,$(CURDIR)),,-DCMAKE_PROJECT_llama.cpp_INCLUDE=$(CURDIR)/.lean.cmake)
CUDA := $(shell nvidia-smi -L >/dev/null 2>&1 && command -v nvcc >/dev/null && echo on)

.PHONY: demo test lint bench

demo: .venv/installed
	@$(BIN)/peertui demo

test: lint
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python benchmarks/panel.py $(ARGS)

# pip's wheel cache ignores CMAKE_ARGS, so a CUDA build must not be taken from it.
.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "peertui needs Python 3.11 or later: run make PYTHON=python3.11")'
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing peertui. The first time, llama.cpp compiles for some minutes ($(if $(CUDA),with CUDA,without CUDA))." >&2
	@CMAKE_ARGS="-DLLAVA_BUILD=OFF -DLLAMA_OPENSSL=OFF $(LEAN) $(if $(CUDA),-DGGML_CUDA=on) $(CMAKE_ARGS)" \
		$(BIN)/pip install --quiet $(if $(CUDA),--no-cache-dir) --editable '.[dev]' >&2
	@touch $@
