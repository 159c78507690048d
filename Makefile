# `make` runs the experiments. `make help` lists the rest.

PYTHON ?= python3
VENV ?= .venv
OUT ?= results
BIN := $(VENV)/bin

# The catalogue sets PLAIN, WITH_DATA, HOUSING, UNPORTABLE and each SCRIPT.name. Experiments with a
# --data option wait to be asked for.
$(foreach list,PLAIN WITH_DATA HOUSING UNPORTABLE,$(eval $(list) :=))
CATALOGUE := $(firstword $(wildcard $(BIN)/python) $(PYTHON)) -I experiments/_catalogue.py
$(foreach assignment,$(shell $(CATALOGUE)),$(eval $(assignment)))
EXPERIMENTS := $(sort $(PLAIN) $(WITH_DATA))
SOURCES := $(filter-out %/page.py %/migration.py lab/cli/%,$(shell find lab -name '*.py')) \
	$(shell find experiments -name '_*.py')
files = $(foreach kind,csv md tex png pdf summary.json,$(OUT)/$(1).$(kind))

.PHONY: all housing report test test-browser verify lint format bench check-results clean help \
	$(EXPERIMENTS)
# The lab writes its files whole, so an interrupted make has no reason to delete them.
.PRECIOUS: $(VENV)/%.installed $(call files,%)

# Starting the lab takes longer than most experiments do. So unless make -j shares out the work,
# `all` only notes which ones are stale, and then runs them in one process.
RUN = $(BIN)/lab run $(1) --out $(OUT)
STALE :=
all: LATER = $(if $(filter -j%,$(MAKEFLAGS)),,yes)
all: $(PLAIN) | $(VENV)/housing.installed ## Run every experiment that needs no data file, then write the page
	@$(if $(STALE),$(call RUN,$(STALE)))
	@$(BIN)/lab report --out $(OUT)

$(PLAIN): %: $(call files,%)

.SECONDEXPANSION:
$(call files,%): experiments/$$(SCRIPT.$$*) $(SOURCES) | $(VENV)/housing.installed
	@$(if $(LATER),$(eval STALE += $*),$(call RUN,$*))

housing: | $(VENV)/housing.installed ## The regression lecture; downloads its data unless DATA=file.csv
	@$(call RUN,$(HOUSING)) $(if $(DATA),--data "$(DATA)")
	@$(BIN)/lab report --out $(OUT)

$(WITH_DATA): | $(VENV)/housing.installed
	@$(call RUN,$@) $(if $(DATA),--data "$(DATA)")
	@$(BIN)/lab report --out $(OUT)

report: | $(VENV)/housing.installed ## Write results/index.html from the results there are
	@$(BIN)/lab report --out $(OUT)

test: $(VENV)/test.installed ## Run the tests, and the manual's examples
	$(BIN)/pytest -q -n auto --maxprocesses 4

test-browser: all $(VENV)/browser.installed ## Drive the page in headless Chromium
	LAB_RESULTS=$(OUT) $(BIN)/pytest -q -m browser tests/report/test_browser.py

verify: $(VENV)/test.installed ## Compare over 100 million operations with MPFR
	$(BIN)/python tests/verify.py

.PHONY: docs
docs: | $(VENV)/housing.installed ## Write the manual's reference page and notebook again
	$(BIN)/python docs/tools/reference.py
	$(BIN)/python docs/tools/notebook.py

.PHONY: test-lowest check-wheels
LOWEST := build/lowest
test-lowest: $(VENV)/versions.installed ## Run most tests on the lowest versions that setup.cfg allows
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable '.[housing]'
	$(BIN)/uv pip install --quiet --python $(LOWEST) --editable '.[test]'
	$(LOWEST)/bin/pytest -q -n auto --maxprocesses 4 --disable-warnings \
		--ignore tests/experiments --ignore tests/solvers/test_learning.py --ignore tests/test_types.py

# pip takes a Mac's tag to include older ones, but has to be told each Linux tag.
PLATFORMS := win_amd64 macosx_13_0_x86_64 macosx_14_0_arm64 \
	'manylinux_2_28_aarch64 --platform manylinux2014_aarch64'
check-wheels: $(VENV)/housing.installed ## Fail unless it installs with no compiler on Windows, Macs and ARM Linux
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir build/wheel .
	@for platform in $(PLATFORMS); do echo "Resolving for $$platform"; \
		$(BIN)/pip download --quiet --only-binary :all: --platform $$platform \
			--dest build/wheels "$$(ls -t build/wheel/*.whl | head -1)[housing]" || exit 1; \
	done

.PHONY: check-install
INSTALLED := build/installed
check-install: $(VENV)/versions.installed ## Run the README's examples and the commands on an installed copy
	rm -rf build/lib && $(BIN)/uv venv --quiet --clear --python $(BIN)/python $(INSTALLED)
	$(BIN)/uv pip install --quiet --python $(INSTALLED) --reinstall-package precision-lab . pytest
	$(INSTALLED)/bin/pytest -q tests/test_manual.py -k "README or commands"

# mypy and import-linter see experiments/ as lab.experiments only in an installed copy.
lint: $(VENV)/lint.installed ## Run ruff, mypy and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint && cp -R lab build/lint && cp -R experiments build/lint/lab
	cd build/lint && $(abspath $(BIN))/mypy --config-file ../../setup.cfg --cache-dir ../mypy -p lab
	cd build/lint && $(abspath $(BIN))/lint-imports ../../setup.cfg --no-cache

format: $(VENV)/lint.installed ## Format the code
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .

# fpy2 pins a gmpy2 that is too old for the lab, but runs on the lab's.
bench: $(VENV)/bench.installed ## Time the lab beside its peers; ONLY=word picks cases
	@$(BIN)/pip install -qq --no-deps fpy2==0.3.0 titanfp==0.1.2
	$(BIN)/python -m benchmarks $(ONLY)

# Results that come from NumPy's own solvers or from scikit-learn vary with the processor.
check-results: ## Fail if a committed table differs from a fresh run
	@$(MAKE) --no-print-directory all OUT=build/results
	@for name in $(filter-out $(UNPORTABLE),$(PLAIN)); do for kind in csv md summary.json; do \
		cmp results/$$name.$$kind build/results/$$name.$$kind || { echo "Stale: run make"; exit 1; }; \
	done; done; echo "The committed tables are current."

clean: ## Remove the environment and everything else that git does not track
	rm -rf $(VENV) build *.egg-info results/*.pdf results/*.tex results/index.html \
		$(filter-out %.summary.json,$(wildcard results/*.json))

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile
	@printf 'make %-14s %s\n' "nist DATA=DIR" "Score the solvers on NIST's .dat files in DIR" NAME "Run one experiment:"
	@echo $(EXPERIMENTS) | fold -s -w 60 | sed 's/^/                    /'

$(VENV)/housing.installed: setup.cfg
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: try make PYTHON=python3.13")'
	@echo "Installing into $(VENV)"
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install -qq --editable '.[housing]'
	@touch $@

$(VENV)/%.installed: $(VENV)/housing.installed
	@echo "Installing the $* tools"
	@$(BIN)/pip install -qq --editable '.[$*]'
	@touch $@
