PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: install demo docs test test-oldest lint benchmark reproduce-paper reproduce-quick reproduce-seco-large comparative-study hierarchy-study

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@

demo: $(INSTALLED)
	$(BIN)/mlrules run configs/quickstart.yaml
	$(BIN)/mlrules report results/quickstart --metric micro_f1 --figures results/quickstart/figures
	@echo
	@echo "The diagram of these ranks is results/quickstart/figures/quickstart-micro_f1-ranks.png."
	@echo "To try next, after source $(BIN)/activate:"
	@echo "  mlrules report results/quickstart --output report.html     every metric, figure and model, in a browser"
	@echo "  mlrules report results/quickstart --control scored_rules   one learner against all the others"
	@echo "  mlrules fit demo-faults --output faults.json               learn rules; mlrules show faults.json prints them"
	@echo "  mlrules describe YOUR.csv                                  begin with your own table; see docs/tutorial.md"

test: $(INSTALLED)
	$(BIN)/pytest -q -n 2 --dist worksteal

# The same tests with each library at the lower bound that pyproject.toml gives it.
OLDEST := $(VENV)/oldest
$(OLDEST)/.installed: pyproject.toml scripts/oldest.py
	$(PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/pip install --quiet --disable-pip-version-check packaging
	$(OLDEST)/bin/python scripts/oldest.py > $(OLDEST)/constraints.txt
	$(OLDEST)/bin/pip install --quiet --disable-pip-version-check --constraint $(OLDEST)/constraints.txt --editable ".[dev]"
	touch $@

test-oldest: $(OLDEST)/.installed
	$(OLDEST)/bin/pytest -q -n 2 --dist worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python scripts/reference.py

reproduce-paper: $(INSTALLED)
	$(BIN)/python -m scripts.paper

reproduce-quick: $(INSTALLED)
	$(BIN)/python -m scripts.paper --quick

comparative-study: $(INSTALLED)
	$(BIN)/mlrules run configs/comparative-study.yaml
	$(BIN)/python -m scripts.paper.comparative results/comparative-study

hierarchy-study: $(INSTALLED)
	$(BIN)/python -m scripts.paper.hierarchy_study

# The SeCo rows that the rules paper lacks.
reproduce-seco-large: $(INSTALLED)
	$(BIN)/mlrules run configs/seco-large.yaml
	$(BIN)/mlrules report results/seco-large --force --output results/seco-large.md \
		--metric micro_f1 --metric micro_precision --metric micro_recall --metric fit_seconds
	cp results/seco-large/scores.csv results/scores/seco-large.csv

# The peers pin older libraries, so they get an environment of their own. If they do not install, they are skipped.
PEERS := $(VENV)/peers
$(PEERS):
	$(PYTHON) -m venv $@
	-$@/bin/pip install --quiet mlrl-boomer mlrl-seco
	-$@/bin/pip install --quiet scikit-multilearn-ng

benchmark: $(INSTALLED) $(PEERS)
	$(BIN)/python scripts/benchmark.py --peer-python $(PEERS)/bin/python
	$(BIN)/python scripts/reading.py
	$(BIN)/python scripts/reading.py memory
	$(BIN)/python scripts/predicting.py
	$(BIN)/python scripts/fitting.py
	$(BIN)/python scripts/scale.py
