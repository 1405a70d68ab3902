PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo test test-browser lint fuzz chaos bench constraints

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt .python-version
	@command -v $(PYTHON) >/dev/null || { echo "Vitto needs $(PYTHON). Install it, or name it: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	@touch $@

demo: $(INSTALLED)
	@$(BIN)/vitto demo $(ARGS)

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile --ignore tests/browser $(ARGS)

# Needs Chromium on the PATH, or its path in CHROMIUM.
test-browser: $(INSTALLED)
	$(BIN)/pytest tests/browser $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

fuzz: $(INSTALLED)
	$(BIN)/python -m tests.fuzz $(ARGS)

chaos: $(INSTALLED)
	$(BIN)/python -m tests.chaos $(ARGS)

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks $(ARGS)

# Resolves the bounds in pyproject.toml afresh.
constraints:
	$(PYTHON) -m venv --clear build/resolve
	build/resolve/bin/python -m pip install --quiet '.[dev]'
	build/resolve/bin/python -m pip freeze --exclude vitto > constraints.txt
