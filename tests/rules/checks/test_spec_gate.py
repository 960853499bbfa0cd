from rules.model.config import Config
from tests.support.files import agent, report


def test_a_chapter_of_another_skill_is_held_to_the_specification_only_on_request():
    files = {"skills/db/SKILL.md": agent("db"), "skills/db/tuning/SKILL.md": agent("db-tuning")}

    def levels(**config):
        findings = report(files, config=Config(**config)).findings
        return [f.severity for f in findings if f.rule == "skill-invalid"]

    assert levels() == ["notice"]
    assert levels(hosts=("agentskills-spec",)) == ["error"]


def test_a_repository_that_is_one_skill_may_be_cloned_under_any_name():
    assert report({"SKILL.md": agent("pdf")}, name="pdf-skill").passed
    assert not report({"SKILL.md": agent("PDF Forms")}, name="pdf-skill").passed
