# The version in .python-version runs every feature. Any later one runs all but code tasks.
PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= $(shell python$(PYTHON_VERSION) -c '' 2>/dev/null && echo python$(PYTHON_VERSION) || echo python3)
BIN := .venv/bin
INSTALL ?= $(BIN)/python -m pip install

.PHONY: figures test lab check calibration bench pins

figures: .venv/.installed
	$(BIN)/ecet run seven-configs local-models

test: .venv/.installed-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder

lab: .venv/.installed
	$(BIN)/jupyter lab notebooks

check: .venv/.installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python .ci/measure_code.py

# LOGS=FOLDER adds the attempts files there as populations.
calibration: .venv/.installed
	PYTHONPATH=tests OPENBLAS_NUM_THREADS=1 $(BIN)/python tests/benchmarks/calibration.py $(if $(LOGS),--logs "$(LOGS)")

# The peers live apart, so that their pins never change what is measured here. PEERS= leaves them out.
PEERS ?= .venv-peers/.installed
# The full grids to race.
TABLES ?= $(wildcard $(addprefix ../shared/data/,grids/*.csv.gz logs/price-reversal.csv.gz logs/humaneval-agents.csv.gz))
bench: .venv/.installed-test $(PEERS)
	PATH="$$PATH:$(CURDIR)/.venv-peers/bin" PYTHONPATH=tests $(BIN)/python -m benchmarks.speed $(ONLY)
	$(if $(filter race,$(or $(ONLY),race)),PYTHONPATH=tests OPENBLAS_NUM_THREADS=1 $(BIN)/python tests/benchmarks/racing.py \
		$(TABLES) $(if $(PEERS),--peer .venv-peers/bin/python))

# Brings the pins in line with pyproject.toml, and moves no more of them than it must.
# UPGRADE=all takes the newest versions allowed, and UPGRADE="numpy scipy" does so for those alone.
COMPILE = .venv-pins/bin/uv pip compile - --quiet --no-header --no-annotate --no-python-downloads \
	--universal --python-version $(PYTHON_VERSION) --fork-strategy fewest \
	$(if $(filter all,$(UPGRADE)),--upgrade,$(addprefix --upgrade-package=,$(UPGRADE)))
pins: .venv-pins/.installed
	cat requirements.txt requirements-test.txt | grep == > .venv-pins/all.txt
	echo '-e .[test]' | $(COMPILE) --output-file .venv-pins/all.txt
	grep == .venv-pins/all.txt > .venv-pins/versions.txt
	echo '-e .' | $(COMPILE) --constraints .venv-pins/versions.txt --output-file .venv-pins/run.txt
	{ echo '# The ecet package, editable, and the tested version of all it needs. Written by `make pins`.'; \
	  cat .venv-pins/run.txt; } > requirements.txt
	{ echo '# The same, and the tools that test it. Written by `make pins`.'; echo '-r requirements.txt'; \
	  grep -vxFf requirements.txt .venv-pins/versions.txt; } > requirements-test.txt

.venv/pyvenv.cfg: .python-version
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("Python 3.14 or later is required. Install it, or set PYTHON to its path.")'
	$(PYTHON) -m venv --clear .venv

.venv/.installed: pyproject.toml requirements.txt .venv/pyvenv.cfg
	$(INSTALL) --quiet -r requirements.txt
	touch $@

.venv/.installed-test: pyproject.toml requirements.txt requirements-test.txt .venv/pyvenv.cfg
	$(INSTALL) --quiet -r requirements-test.txt
	touch $@ .venv/.installed

.venv-peers/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet '.[peers]'
	touch $@

.venv-pins/.installed:
	$(PYTHON) -m venv .venv-pins
	.venv-pins/bin/python -m pip install --quiet 'uv>=0.14'
	touch $@
