"""Turn a model's wording into edits, and prove each like any fix."""

from collections.abc import Iterator, Mapping

from rules.engine.proof import prove_edit
from rules.hosts.registry import host_of
from rules.model.definition import Definition
from rules.model.fix import Fix
from rules.opinion.briefs import main_reading
from rules.opinion.model import PassageKind, Proposal
from rules.review import Request, bench_of
from rules.scoring.edits import with_sentence

REWRITE = "Rewrite the description"
ADDITIONS = {
    PassageKind.BOUNDARY: "what is not its job",
    PassageKind.RETURN_CONTRACT: "what it hands back",
}


def prove_passages(
    request: Request, path: str, passages: Mapping[PassageKind, str]
) -> tuple[list[Proposal], int]:
    """The edits that hold, and how many did not. Raises BlobsNeeded."""
    with bench_of(request) as bench:
        fleet = bench.fleet
        if (definition := main_reading(fleet, path)) is None:
            return [], len(passages)
        edits = list(_edits(definition, passages))
        # A proof shows that nothing gets worse, which says little of a file that is broken.
        readings = (d for d in fleet.readings_of(definition.real) if d.is_hosted)
        if any(not d.is_whole and d.host in fleet.targets for d in readings):
            return [], len(edits)
        proven = [fix for fixes in edits if (fix := prove_edit(bench, path, fixes))]
        file, data = definition.real, definition.document.data
        at_head = request.sources.project.entries.get(file)
        return [Proposal(fix, file, data, at_head) for fix in proven], len(edits) - len(proven)


def _edits(definition: Definition, passages: Mapping[PassageKind, str]) -> Iterator[list[Fix]]:
    """For each edit, its candidates. Both additions go on the last line, so they are one edit."""
    description = passages.get(PassageKind.DESCRIPTION)
    if description and description != " ".join((definition.description or "").split()):
        yield host_of(definition).set_field(definition, "description", description, REWRITE)
    if added := [passage for passage in ADDITIONS if passage in passages]:
        title = "Say " + ", and ".join(ADDITIONS[passage] for passage in added)
        yield _with_paragraph(definition, " ".join(passages[passage] for passage in added), title)


def _with_paragraph(definition: Definition, paragraph: str, title: str) -> list[Fix]:
    document = definition.document
    for key, field in document.fields.items():
        if document.body and field.value == document.body:  # the prompt is a setting
            prompt = f"{document.body.rstrip()}\n\n{paragraph}\n"
            return host_of(definition).set_field(definition, key, prompt, title)
    return with_sentence(definition, paragraph, title)
