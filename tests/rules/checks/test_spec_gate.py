from rules.model.config import Collection, Config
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


def test_a_catalogue_of_skills_alone_stops_at_warning_until_it_is_named():
    before = {f"skills/{name}/SKILL.md": agent(name) for name in ("sow", "water", "prune")}
    after = before | {"skills/sow/SKILL.md": "---\nname: sow\n---\nSow it.\n"}

    def levels(base=None, **config):
        findings = report(after, base, config=Config(**config)).findings
        return [f.severity for f in findings if f.rule == "skill-invalid"]

    assert levels() == levels(before) == ["warning"]
    assert levels(hosts=("agentskills-spec",)) == ["error"]
    assert levels(collections=(Collection("skills/", "agentskills-spec"),)) == ["error"]
