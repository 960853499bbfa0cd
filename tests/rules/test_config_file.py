import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from rules.checks.registry import vocabulary
from rules.config import file
from rules.model.config import CONFIG_PATH, Collection, Config, Scopes
from tests.support.files import report

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/schemas/config.schema.json").read_text())
FULL = """\
version: 1
hosts: [claude-code, codex]  # équipe
fail-on: warning
mode: audit-only
rules: {not-loaded: warning, config-invalid: "off"}
ignore: ["old/**"]
collections:
  - {path: "categories/**/*.toml", host: codex}
scopes:
  user: [acme/dotfiles]
  author-dotfiles: false
  managed: acme/managed
  share-with: ["acme/web-*"]
extra-keys: [priority]
extra-tools: [Teleport]
extra-models: [house-model]
"""
EXPECTED = Config(
    hosts=("claude-code", "codex"),
    fail_on="warning",
    mode="audit-only",
    rules={"not-loaded": "warning", "config-invalid": "off"},
    ignore=("old/**",),
    collections=(Collection("categories/**/*.toml", "codex"),),
    scopes=Scopes(("acme/dotfiles",), False, "acme/managed", ("acme/web-*",)),
    extra_keys=("priority",),
    extra_tools=("Teleport",),
    extra_models=("house-model",),
)
FORMS = {
    "plain": FULL.encode(),
    "bom": FULL.encode("utf-8-sig"),
    "utf-16": FULL.encode("utf-16"),
    "latin-1": FULL.encode("latin-1"),
    "crlf": FULL.replace("\n", "\r\n").encode(),
    "no final newline": FULL.rstrip().encode(),
    "tabs": FULL.replace("\n  ", "\n\t").encode(),
    "non-breaking spaces": FULL.replace(": ", ":\u00a0").encode(),
    "smart quotes": FULL.replace('"off"', "“off”").encode(),
    "document markers": f"---\n{FULL}---\n".encode(),
    "code fence": f"```yaml\n{FULL}```\n".encode(),
    "full-width letters": FULL.replace("fail-on: w", "fail-on: \uff57").encode(),
    "other case": FULL.replace("fail-on: warning", "Fail_On: Warning").encode(),
    "bare off": FULL.replace('"off"', "off").encode(),
    "false for off": FULL.replace('"off"', "false").encode(),
    "no for false": FULL.replace(": false", ": no").encode(),
    "one value for a list": FULL.replace("[acme/dotfiles]", "acme/dotfiles").encode(),
    "commas for a list": FULL.replace("[claude-code, codex]", "claude-code, codex").encode(),
    "a list of levels": FULL.replace("rules: {", "rules: [").replace('"off"}', "off]").encode(),
    "a pattern with underscores": FULL.replace("config-invalid", "Config_*").encode(),
    "backslashes": FULL.replace('"old/**"', "'old\\**'").encode(),
}


def parse_config(data, defaults=None):
    return file.parse_config(data, vocabulary(), defaults)


@pytest.mark.parametrize("form", FORMS)
def test_harmless_forms_mean_the_same(form):
    parsed = parse_config(FORMS[form])
    assert (parsed.config, parsed.problems) == (EXPECTED, ())


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n", "rules:\nignore:\nscopes:\n"])
def test_an_empty_file_gives_the_defaults(text):
    parsed = parse_config(text.encode())
    assert (parsed.config, parsed.problems) == (Config(), ())


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("fail-in: never", "Did you mean `fail-on`?"),
        ("fail-on: sometimes", "Use `error`, `warning` or `never`."),
        ("hosts: [claude]", "Did you mean `claude-code`?"),
        ("rules: {not-loded: off}", "Did you mean `not-loaded`?"),
        ("rules: [not-loaded]", "Expected `key: value` lines in `rules`."),
        ("scopes: {user: [dotfiles]}", "Write it as `owner/name`."),
        ("scopes: {user: [acme/..]}", "is not a repository"),
        ("collections: [{path: agents}]", "A collection needs `host`."),
        ("ignore: [**/old]", "Quote a pattern that starts with `*`."),
        ("ignore: [!keep.md ]", "Quote a pattern that starts with `!`."),
        ("collections: [agents/]", "`{path: PATTERN, host: HOST}`"),
        ("ignore: ['[z-a]']", "not a valid path pattern"),
        ("mode: suggest", "`mode` is set twice."),
        ("version: 2", "reads version 1"),
    ],
)
def test_a_problem_names_its_line_and_the_way_out_and_the_defaults_apply(text, says):
    parsed = parse_config(f"mode: audit-only\n{text}\n".encode())
    [problem] = parsed.problems
    assert problem.line == 2
    assert says in problem.message
    assert parsed.config == Config()


def test_no_pattern_or_path_can_hang_the_matching():
    config = parse_config(b"ignore: ['*a*a*a*a*a*a*a*a*a*b']").config
    assert config.ignores("a" * 250 + "b")
    assert not config.ignores("a" * 250)
    assert not config.ignores("not-utf-8-\udcff")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("ignore: " + "[" * 60_000, "nested too deeply"),
        ("ignore:\n" + "- " * 5_000, "nested too deeply"),
        (f"extra-keys: [&a '{'a,' * 5_000}', {'*a, ' * 500}]", "aliases expand"),
        ("collections: &a [*a]", "aliases expand"),
        ('mode: "\\Uffffffff"', "not valid YAML"),
    ],
    ids=["brackets", "dashes", "aliases", "cycle", "escape"],
)
def test_what_would_exhaust_the_reader_is_one_problem(text, says):
    [problem] = parse_config(text.encode()).problems
    assert says in problem.message


def test_a_repository_builds_on_its_owners_defaults():
    owner = parse_config(FULL.encode()).config
    text = b"fail-on: never\nrules: {not-*: error}\nscopes: {user: []}\n"
    config = parse_config(text, owner).config
    assert (config.fail_on, config.mode) == ("never", "audit-only")
    assert (config.rules["not-loaded"], config.rules["config-invalid"]) == ("error", "off")
    assert (config.scopes.user, config.scopes.managed) == ((), "acme/managed")


def test_the_published_schema_agrees_with_the_reader():
    assert set(SCHEMA["$defs"]["host"]["enum"]) == set(vocabulary().hosts)
    jsonschema.validate(YAML(typ="safe").load(FULL), SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"fail-in": "never"}, SCHEMA)


def test_only_a_change_to_the_config_has_it_validated():
    broken = {CONFIG_PATH: "mode: suggest\nfail-in: never\n"}
    [finding] = report(broken, before={}).findings
    assert (finding.rule, finding.line) == ("config-invalid", 2)
    assert not report({**broken, "a.txt": "a"}, before=broken).findings


def test_a_change_to_a_linked_config_has_it_validated():
    link = {CONFIG_PATH: {"symlink": "../review.yml"}}
    before = link | {"review.yml": "mode: suggest\n"}
    [finding] = report(link | {"review.yml": "fail-in: never\n"}, before=before).findings
    assert finding.rule == "config-invalid"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.integers(0, len(FULL)),
    st.integers(0, 20),
    st.text("[]{}:,&*!|>%#'\"\\?- \n\0a1", max_size=6),
)
def test_any_damage_gives_a_config_or_a_problem_inside_the_file(at, cut, junk):
    text = FULL[:at] + junk + FULL[at + cut :]
    parsed = parse_config(text.encode())
    assert all(1 <= problem.line <= text.count("\n") + 1 for problem in parsed.problems)
    assert not parsed.problems or parsed.config == Config()


@pytest.mark.parametrize("text", ["ignore: old/, a b/**", "ignore: |\n  old/\n\n  a b/**\n"])
def test_several_patterns_in_one_text(text):
    assert parse_config(text.encode()).config.ignores("a b/x.md")
    assert parse_config(text.encode()).config.ignore == ("old/", "a b/**")
