# Replay real commits. COMMITS is a list of them, and CLONES a folder of their repositories.
.PHONY: bench-history
bench-history: $(READY)
	@test -f "$(COMMITS)" -a -d "$(CLONES)" -a -n "$(OUT)" || \
		{ echo "usage: make bench-history COMMITS=<a list> CLONES=<a folder> OUT=<a folder>" >&2; exit 2; }
	$(BIN)/python -m tests.bench.history run "$(COMMITS)" "$(OUT)" --clones "$(CLONES)"
