# Coverage-guided fuzzing. Inputs are kept from run to run. A fault's input is left in `finds`.
FUZZ := .cache/fuzz
FUZZ_SECONDS ?= 120
FUZZ_TARGETS ?= frontmatter yaml toml manifests parts releases edits config evals trace command shell secrets screening hunks git_diff

.PHONY: fuzz

fuzz: $(READY) $(FUZZ)/.ready
	for target in $(FUZZ_TARGETS); do \
		rm -rf $(FUZZ)/$$target/finds; \
		PYTHONPATH=$(FUZZ)/lib $(BIN)/python -m tests.fuzz.run $$target $(FUZZ_SECONDS) $(FUZZ) || exit; \
	done
	@! find $(FUZZ_TARGETS:%=$(FUZZ)/%/finds) -type f | grep .

$(FUZZ)/.ready: tests/fuzz/fuzz.mk | $(READY)
	$(BIN)/pip install -q --disable-pip-version-check --upgrade --target $(FUZZ)/lib atheris==3.0.0
	touch $@
