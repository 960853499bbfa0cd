"""What Codex passes over in `agents/openai.yaml`, a manifest's `interface` and its features."""

import json

import pytest

from rules.hosts.codex import facts
from rules.hosts.misspelt import meant_keys
from tests.hosts import harness
from tests.support.files import agent, report

TITLED = "interface:\n  display_name: X\n"
# By skill: its `agents/openai.yaml`, a key of its interface, and whether Codex keeps that.
METADATA = {
    "sound": (TITLED + "  icon_small: ./assets/a.svg\n", "iconSmall", True),
    "plugin-icon": (TITLED + "  icon_small: ../../assets/a.svg\n", "iconSmall", True),
    "sibling-icon": (TITLED + "  icon_small: ../sound/assets/a.svg\n", "iconSmall", False),
    "loose-icon": (TITLED + "  icon_large: ./a.svg\n", "iconLarge", False),
    "web-icon": (TITLED + "  icon_large: https://example.com/a.svg\n", "iconLarge", False),
    "colour": (TITLED + '  brand_color: "#112233"\n', "brandColor", True),
    "colour-word": (TITLED + "  brand_color: blue\n", "brandColor", False),
    "colour-comment": (TITLED + "  brand_color: #112233\n", "brandColor", False),
    "full-title": (f"interface:\n  display_name: {'x' * 64}\n", "displayName", True),
    "long-title": (f"interface:\n  display_name: {'x' * 65}\n", "displayName", False),
    "long-prompt": (TITLED + f"  default_prompt: {'x' * 1025}\n", "defaultPrompt", False),
    "camel-case": ("interface:\n  displayName: X\n", "displayName", False),
    "no-section": ("display_name: X\n", "displayName", False),
    "number": ("interface:\n  display_name: 12\n", "displayName", True),
    "marked": ("\ufeff" + TITLED, "displayName", True),
    "empty-sections": (TITLED + "policy:\ndependencies:\n", "displayName", True),
    "bad-yaml": (TITLED + "  short_description: a: b\n", "displayName", False),
    "twice": (TITLED + "  display_name: Y\n", "displayName", False),
    "prompt-list": (TITLED + "  default_prompt: [a]\n", "displayName", False),
    "policy-text": (TITLED + "policy:\n  allow_implicit_invocation: no\n", "displayName", False),
    "product": (TITLED + "policy:\n  products: [codex, api]\n", "displayName", False),
    "bare-tool": (TITLED + "dependencies:\n  tools: [github]\n", "displayName", False),
}
MANIFEST, CONFIG = "kit/.codex-plugin/plugin.json", ".codex/config.toml"
INTERFACE = {
    "darkLogo": "./assets/a.svg",
    "display_name": "Kit",
    "websiteUrl": "https://example.com",
    "composerIcon": "assets/a.svg",
    "defaultPrompt": ["x" * 513, "x" * 512, "b", "c", "d"],
}
FILES = {
    ".agents/plugins/marketplace.json": json.dumps(
        {"name": "shop", "plugins": [{"name": "kit", "source": "./kit"}]}
    ),
    MANIFEST: json.dumps({"name": "kit", "interface": INTERFACE}),
    CONFIG: 'sandbox-mode = "read-only"\n[features]\nhook = true\ncodex_hooks = true\n',
    "kit/assets/a.svg": "<svg/>",
    "kit/skills/misplaced/SKILL.md": agent("misplaced"),
    "kit/skills/misplaced/agents/openai.yml": TITLED,
} | {
    f"kit/skills/{name}/{path}": text
    for name, (yaml, _, _) in METADATA.items()
    for path, text in {
        "SKILL.md": agent(name),
        "agents/openai.yaml": yaml,
        "assets/a.svg": "<svg/>",
        "a.svg": "<svg/>",
    }.items()
}


@pytest.fixture(scope="module")
def findings():
    return report(FILES).findings


def test_a_skill_is_reported_exactly_when_codex_drops_its_value(findings):
    reported = {f.path.split("/")[2] for f in findings if "/agents/openai." in f.path}
    assert reported == {"misplaced", *(name for name, case in METADATA.items() if not case[2])}


def test_an_icon_must_exist():
    files = {path: text for path, text in FILES.items() if path != "kit/assets/a.svg"}
    (finding,) = (f for f in report(files, before=FILES).findings if f.severity != "notice")
    assert finding.path == "kit/skills/plugin-icon/agents/openai.yaml"
    assert "does not exist" in finding.message


def test_slips_in_a_manifest_are_named(findings):
    subjects = {f.subject for f in findings if f.path == MANIFEST}
    assert {s for s in subjects if "key" in s} == {
        "unknown-key:darkLogo",
        "unknown-key:display_name",
    }


def test_an_ignored_setting_is_a_warning_and_a_deprecated_one_a_notice(findings):
    assert {f.subject: f.severity for f in findings if f.path == CONFIG} == {
        "sandbox-mode": "warning",
        "features.hook": "warning",
        "features.codex_hooks": "notice",
    }


@pytest.mark.hosts
@pytest.mark.timeout(600)
def test_codex_still_does_what_was_recorded():
    seen = harness.ask("observe_codex_server", {"files": FILES, "install": "kit@shop"})
    shown = {name: skill.get("interface") or {} for name, skill in seen["skills"].items()}
    kept = {name: bool(shown[f"kit:{name}"].get(key)) for name, (_, key, _) in METADATA.items()}
    assert kept == {name: is_kept for name, (_, _, is_kept) in METADATA.items()}
    assert not shown["kit:misplaced"]
    interface = seen["plugins"]["kit"]["interface"]
    assert not any(interface[key] for key in ("logoDark", "displayName", "composerIcon"))
    assert interface["websiteUrl"]
    assert interface["defaultPrompt"] == ["x" * 512, "b", "c"]
    said = " ".join(seen["warnings"])
    assert "`features.hook` is ignored" in said
    assert "`sandbox-mode` is ignored" in said
    assert "codex_hooks` is deprecated" in said
    assert seen["features"]["hooks"].endswith("true")
    known = [*facts()["features"]["current"], *facts()["features"]["deprecated"]]
    assert not [name for name in seen["features"] if meant_keys([name], known)]
