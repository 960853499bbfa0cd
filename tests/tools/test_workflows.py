"""Every example workflow in the manual passes actionlint, with the Action's real inputs."""

import re
import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.repos import Checkout

pytestmark = pytest.mark.tools
ROOT = Path(__file__).parents[2]


def examples():
    for path in sorted([ROOT / "README.md", *(ROOT / "docs").rglob("*")]):
        if path.suffix in (".md", ".yml", ".yaml"):
            text = path.read_text()
            found = (
                re.findall(r"(?ms)^```ya?ml\n(.*?)^```", text) if path.suffix == ".md" else [text]
            )
            workflows = (block for block in found if re.search(r"(?m)^jobs:", block))
            yield from (pytest.param(w, id=f"{path.name}-{n}") for n, w in enumerate(workflows, 1))


@pytest.fixture
def lint(tool, tmp_path):
    def run(workflow):
        # actionlint knows the inputs of a local action only.
        local = re.sub(r"uses: \S+/reaudit@\S+", "uses: ./", workflow)
        Checkout(tmp_path, {".github/workflows/example.yml": local})
        shutil.copy(ROOT / "action.yml", tmp_path)
        return tool("actionlint", "-no-color", cwd=tmp_path)

    return run


@pytest.mark.parametrize("workflow", list(examples()))
def test_an_example(lint, workflow):
    done = lint(workflow)
    assert done.returncode == 0, done.stdout


def test_a_workflow_that_uploads_sarif_has_what_a_private_repository_needs():
    (workflow,) = (e.values[0] for e in examples() if "upload-sarif" in e.values[0])
    needed = {"actions": "read", "contents": "read", "security-events": "write"}
    assert YAML(typ="safe").load(workflow)["permissions"] == needed


def test_an_input_that_the_action_lacks_is_caught(lint):
    workflow = next(e.values[0] for e in examples() if "sarif-file:" in e.values[0])
    assert "sarif-path" in lint(workflow.replace("sarif-file:", "sarif-path:")).stdout
