import json

import pytest

from tests.support.files import agent
from tests.support.keys import noise, vendor_keys
from tests.support.screening import FOLDER, hooked, screened, served, skill, verdicts

KEY, PASSWORD = vendor_keys()["GitHub Token"], "tulip" + "Qx47"
WARNED = [("literal-secret", "warning")]


@pytest.mark.parametrize(("kind", "key"), vendor_keys().items(), ids=vendor_keys())
def test_a_vendors_key_is_named_and_not_shown(kind, key):
    (finding,) = screened(skill(f"Sign in with\n{key}"))
    assert (finding.line, finding.severity) == (6, "warning")
    assert kind in finding.message
    assert key[-8:] not in finding.message + finding.subject


@pytest.mark.parametrize(
    "files",
    [
        skill(f"Send `Authorization: Bearer {noise(34)}`."),
        skill("Run scripts/a.py.") | {f"{FOLDER}/scripts/a.py": f"KEY = '{KEY}'\n"},
        served(command="docs", env={"DB_PASSWORD": PASSWORD}),
        served(type="http", url="https://example.com/mcp", headers={"X-Api-Key": noise(20)}),
        hooked(f"notify --token {KEY}"),
        {".claude/settings.json": json.dumps({"env": {"DEPLOY_TOKEN": noise(16)}})},
        {".codex/config.toml": f'[mcp_servers.a]\ncommand="a"\nenv={{DB_PASSWORD="{PASSWORD}"}}\n'},
        {".gemini/settings.json": json.dumps({"mcpServers": {"a": {"env": {"A_TOKEN": KEY}}}})},
        {"kit/.claude-plugin/plugin.json": json.dumps({"name": "kit", "description": KEY})},
        {
            ".github/agents/a.agent.md": agent(
                "a", extra=f"mcp-servers:\n  a:\n    env:\n      DB_PASSWORD: {PASSWORD}\n"
            )
        },
    ],
)
def test_prompts_scripts_manifests_and_settings(files):
    assert verdicts(files) == WARNED
    assert verdicts(files, before={"README.md": "Hello.\n"}) == WARNED


@pytest.mark.parametrize(
    "files",
    [
        skill("Send `Authorization: Bearer $API_TOKEN`, or `Bearer <your-token>`."),
        skill("Keys look like `ghp_" + "x" * 36 + "` or `AKIA" + "IOSFODNN7EXAMPLE`."),
        skill(f"Sign in with password: {PASSWORD}"),
        served(command="docs", env={"API_KEY": "${API_KEY}", "TOKEN": "your-token-here"}),
        {"~/.claude/agents/a.md": agent("a", body=KEY)},
        {"tests/fixtures/.mcp.json": json.dumps({"env": {"TOKEN": KEY}})},
    ],
)
def test_placeholders_references_and_private_files_are_quiet(files):
    assert verdicts(files) == []


def test_personal_settings_count_only_when_a_change_commits_them():
    files = skill("Go.") | {".claude/settings.local.json": json.dumps({"env": {"A_TOKEN": KEY}})}
    assert verdicts(files) == []
    assert verdicts(files, before=skill("Go.")) == WARNED


def test_an_old_secret_is_not_the_changes_and_a_new_one_is_pointed_at():
    before, other = skill(KEY), vendor_keys(seed=2)["GitHub Token"]
    assert screened(skill(f"Use\n{KEY}"), before) == []
    assert [f.line for f in screened(skill(f"{KEY}\n{other}"), before)] == [6]
