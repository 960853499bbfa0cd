from rules.model.config import Config
from tests.support.files import report

PATH = ".claude/agents/reviewer.md"
AGENT = "---\nname: reviewer\ndescription: Use to review a diff.\n{}\n---\nYou review changes.\n"


def found(files, rule, **config):
    return [
        finding.path
        for finding in report(files, config=Config(**config)).findings
        if finding.rule == rule
    ]


def test_the_same_content_is_reported_under_each_path():
    text, other = AGENT.format("tools: Read, grep"), f"web/{PATH}"
    assert found({PATH: text}, "unknown-tool") == [PATH]
    assert found({other: text}, "unknown-tool") == [other]


def test_the_same_file_is_judged_again_under_another_config():
    files = {PATH: AGENT.format("tools: Read, Teleport")}
    assert found(files, "unknown-tool") == [PATH]
    assert found(files, "unknown-tool", extra_tools=("Teleport",)) == []
    assert found(files, "unknown-tool") == [PATH]
