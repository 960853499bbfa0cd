# Benchmarks. FLEET is a folder of Claude Code agent files, at any depth.
RIVALS := .cache/rivals

.PHONY: bench
bench: $(READY) $(RIVALS)/.ready
	@test -d "$(FLEET)" || { echo "usage: make bench FLEET=<a folder of agent files>" >&2; exit 2; }
	missed=0; \
	$(BIN)/python -m tests.bench.fleet "$(FLEET)" --rivals $(RIVALS)/bin || missed=1; \
	$(BIN)/python -m tests.bench.worker_memory "$(FLEET)" || missed=1; \
	$(BIN)/python -m tests.bench.traces || missed=1; \
	$(BIN)/python -m tests.bench.burst || missed=1; \
	$(BIN)/python -m tests.bench.monorepo || missed=1; \
	exit $$missed

$(RIVALS)/.ready: tests/bench/bench.mk
	$(PYTHON) -m venv $(RIVALS)
	$(RIVALS)/bin/pip install -q --disable-pip-version-check skilllint==1.21.4 agnix==0.59.3
	touch $@
