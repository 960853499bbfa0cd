# The real hosts, at the versions in their facts.toml. Needs Linux, Node.js, npm, unshare and ip.
HOSTS := .cache/hosts
# Only the first: a table further down may have a `version` key too.
host_version = $(firstword $(shell sed -n 's/^version = "\(.*\)"$$/\1/p' rules/hosts/$(1)/facts.toml))

.PHONY: test-hosts

test-hosts: $(READY) $(HOSTS)/.ready
	$(BIN)/pytest -q -m hosts

$(HOSTS)/.ready: $(wildcard rules/hosts/*/facts.toml)
	mkdir -p $(HOSTS)
	npm install --prefix $(HOSTS) --ignore-scripts --no-audit --no-fund --save-exact \
		@anthropic-ai/claude-code@$(call host_version,claude) \
		@openai/codex@$(call host_version,codex) \
		@github/copilot@$(call host_version,copilot) \
		@google/gemini-cli@$(call host_version,gemini) \
		opencode-ai@$(call host_version,opencode)
	$(PYTHON) -m venv $(HOSTS)/venv
	$(HOSTS)/venv/bin/pip install -q --disable-pip-version-check \
		skills-ref==$(call host_version,spec)
	touch $@
