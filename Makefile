# Each target does its own set-up. docs/development.md describes them.

BIN := .venv/bin
SOURCES := pyproject.toml CMakeLists.txt $(wildcard csrc/*/*.* csrc/*/*/*.* dbext/postgres/*.sql)

.PHONY: help demo test lint format test-packaging check-deploy bench soak fuzz clean
.NOTPARALLEL:

help:
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 22

demo: packages-demo .venv/with-nothing ## run the consumer on a sample through a local Kafka
	$(BIN)/python demo/run.py

# Tests start Python hundreds of times, and each start would compile the project again.
unexport PYTHONDONTWRITEBYTECODE

test: packages-test lint ## lint, then run every test
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/with-test ## ruff and mypy
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

format: .venv/with-test ## rewrite the Python as ruff wants it
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

test-packaging: .venv/with-test ## install the wheel, the sdist and a git URL on Python 3.11 to 3.13
	$(BIN)/python tests/installing.py $(ARGS)

check-deploy: ## validate deploy/ and the workflows
	deploy/check

bench: packages-bench .venv/with-bench ## measure firstseen beside its peers; CORPORA=folder
	$(BIN)/python bench/run.py $(if $(CORPORA),--corpora "$(CORPORA)") $(ARGS)

soak: packages-test .venv/with-test ## run three workers through a hundred faults, and check the output
	$(BIN)/python tests/kafka/soak.py $(ARGS)

fuzz: packages-fuzz .venv/with-test ## fuzz the C core under sanitizers; ARGS=seconds
	$(BIN)/python tests/fuzz.py $(or $(ARGS),600)

clean: ## remove the environment and everything built
	rm -rf .venv build dist

packages-%:
	@deploy/install-packages $*

$(BIN)/python: | packages-build
	@echo "Making .venv"
	@"$$(deploy/install-packages python)" -m venv .venv

# One stamp for each extra: the C is built again when it has changed.
.venv/with-%: $(SOURCES) | $(BIN)/python
	@echo "Building firstseen and installing its Python packages"
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check \
		--editable ".$(if $(filter nothing,$*),,[$*])"
	@touch $@
