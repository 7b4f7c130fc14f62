PYTHON ?= python3
# The release that the tests are run with. For a CPU-only build on Linux, also set
# PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/cpu
TORCH ?= torch==2.13.0
# For test-newest: a version, which uv fetches, or the path of an interpreter.
NEWEST_PYTHON ?= 3.14
PYTEST_ARGS ?= -n auto --dist worksteal
FUZZ_SECONDS ?= 30
BIN := .venv/bin
# As an override, this keeps uv from PyTorch, of which it would fetch gigabytes for CUDA.
NO_TORCH := torch; sys_platform == "none"
KERNEL_TESTS := $(wildcard tests/simd tests/features/acoustic tests/features/voice \
	tests/learners/test_svm.py tests/learners/test_boaw.py tests/learners/networks/test_recurrent.py)

.PHONY: demo docs test test-kernels test-newest test-lowest fuzz benchmarks

demo: .venv/.demo
	$(BIN)/paravox demo

test: .venv/.test
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/pytest $(PYTEST_ARGS)

# The manual as a site. A broken link or anchor, or a page outside the contents, is an error.
docs: .venv/.test
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --doctree-dir site/.doctrees docs site

# The suite checks every index in the kernels. This runs the machine code that users get.
test-kernels: .venv/.test
	NUMBA_BOUNDSCHECK=0 $(BIN)/pytest $(PYTEST_ARGS) $(KERNEL_TESTS)

# The newest Python and the newest dependencies that install on it, without PyTorch.
test-newest: $(BIN)/uv
	$(BIN)/uv venv --clear --python $(NEWEST_PYTHON) .venv/newest
	echo '$(NO_TORCH)' | $(BIN)/uv pip install --quiet --python .venv/newest --override - -e ".[test]"
	.venv/newest/bin/pytest $(PYTEST_ARGS) tests

# The lowest release that pyproject.toml allows of each dependency, beside all the others.
test-lowest: $(BIN)/uv
	$(PYTHON) -m venv --clear .venv/lowest
	echo '$(NO_TORCH)' | $(BIN)/uv pip compile --quiet --python .venv/lowest --override - \
		--resolution lowest-direct --extra deep --extra media --extra cluster --extra serve \
		pyproject.toml -o .venv/lowest/constraints.txt
	.venv/lowest/bin/pip install --quiet -c .venv/lowest/constraints.txt "$(TORCH)" -e ".[test]"
	.venv/lowest/bin/pytest $(PYTEST_ARGS)

# Outside CI: each parser for FUZZ_SECONDS, in at most 2 GB.
fuzz: .venv/.test
	$(BIN)/pip install --quiet atheris
	$(BIN)/python fuzz/run.py --seconds $(FUZZ_SECONDS)

benchmarks: .venv/.test
	$(BIN)/python -m benchmarks.features

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet uv

.venv/.demo: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet "$(TORCH)" --editable .
	touch $@

# Most of what is installed is never imported, so modules are compiled at their first import.
unexport PYTHONDONTWRITEBYTECODE
.venv/.test: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile "$(TORCH)" --editable ".[dev]"
	touch $@
