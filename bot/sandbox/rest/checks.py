"""Check runs."""

from bot.sandbox import shapes
from bot.sandbox.auth import Lapsed
from bot.sandbox.clock import iso
from bot.sandbox.model import CheckRun, Json, Refusal, invalid, not_found
from bot.sandbox.repo import Repo
from bot.sandbox.rest.contents import commit_for
from bot.sandbox.rest.routing import (
    INTEGER,
    PAGING,
    REPO,
    TEXT,
    RestCall,
    RouteTable,
    array,
    fields,
    one_of,
)

routes = RouteTable()
READ, WRITE = "checks=read", "checks=write"
RUN = f"{REPO}/check-runs/{{check_run_id}}"
MAX_OUTPUT_BYTES = 65_535
MAX_ANNOTATION_BYTES = 64_000  # the stricter reading of "64 KB"
MAX_TITLE = 255
TIME = TEXT | {"pattern": r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$"}
ANNOTATION = fields(
    "path start_line end_line annotation_level message",
    annotation_level=one_of("notice warning failure"),
    **dict.fromkeys(("path", "message", "title", "raw_details"), TEXT),
    **dict.fromkeys(("start_line", "end_line", "start_column", "end_column"), INTEGER),
)
BUTTON = fields(
    "label description identifier",
    label=TEXT | {"maxLength": 20},
    description=TEXT | {"maxLength": 40},
    identifier=TEXT | {"maxLength": 20},
)
OUTPUT = {"title": TEXT, "summary": TEXT, "text": TEXT, "annotations": array(ANNOTATION, 50)}
COMMON = {
    "name": TEXT | {"minLength": 1},
    "details_url": TEXT | {"pattern": "^https?://"},
    "external_id": TEXT,
    "started_at": TIME,
    "completed_at": TIME,
    "status": one_of("queued in_progress completed"),
    "conclusion": one_of("success failure neutral skipped cancelled timed_out action_required"),
    "actions": array(BUTTON, 3),
}
CREATE = fields("name head_sha", head_sha=TEXT, output=fields("title summary", **OUTPUT), **COMMON)
UPDATE = fields(output=fields("summary", **OUTPUT), **COMMON)


@routes.add(f"POST {REPO}/check-runs", WRITE, status=201, body=CREATE)
def create_run(call: RestCall) -> Json:
    repo, hub, sha = call.repo, call.hub, call.body["head_sha"]
    if repo.is_hidden(sha):
        raise Lapsed(422, f"No commit found for SHA: {sha}")
    if repo.store.kind(sha) != "commit":
        raise Refusal(422, f"No commit found for SHA: {sha}")
    run = CheckRun(hub.next_id(), repo.suite_id(sha), call.body["name"], sha, iso(hub.clock.now()))
    _validate(run, call.body)
    repo.check_runs.append(run)
    _apply(call, run)
    repo.emit_check("created", run, hub.bot)
    if run.status == "completed":
        repo.emit_check("completed", run, hub.bot)
    return shapes.check_run(repo, run)


@routes.add(f"PATCH {RUN}", WRITE, body=UPDATE)
def update_run(call: RestCall) -> Json:
    run = _run(call)
    _validate(run, call.body)
    before = run.status
    _apply(call, run)
    if run.status == "completed" and before != "completed":
        call.repo.emit_check("completed", run, call.hub.bot)
    return shapes.check_run(call.repo, run)


@routes.add(f"GET {RUN}", READ)
def get_run(call: RestCall) -> Json:
    return shapes.check_run(call.repo, _run(call))


@routes.add(f"GET {RUN}/annotations", READ, query=PAGING)
def list_annotations(call: RestCall) -> list[Json]:
    run = _run(call)
    unset = dict.fromkeys(("start_column", "end_column", "title", "raw_details"))
    href = {"blob_href": f"{shapes.web_url(call.repo)}/blob/{run.head_sha}"}
    return [unset | annotation | href for annotation in call.page(run.annotations)]


@routes.add(
    f"GET {REPO}/commits/{{ref}}/check-runs",
    READ,
    query=f"{PAGING} check_name status filter app_id",
)
def list_runs(call: RestCall) -> Json:
    query, runs = call.query, call.repo.checks(commit_for(call, call.params["ref"]))
    if query.get("filter") != "all":
        runs = list({run.name: run for run in runs}.values())
    found = [
        run
        for run in reversed(runs)
        if query.get("check_name") in (None, run.name)
        and query.get("status") in (None, run.status)
        and query.get("app_id") in (None, str(call.hub.app_id))
    ]
    page = [shapes.check_run(call.repo, run) for run in call.page(found)]
    return {"total_count": len(found), "check_runs": page}


def _run(call: RestCall) -> CheckRun:
    for run in reversed(call.repo.check_runs):
        if run.id == int(call.params["check_run_id"]):
            return run
    raise not_found()


def _validate(run: CheckRun, body: Json) -> None:
    output = body.get("output", {})
    if (body.get("status") == "completed" or "completed_at" in body) and "conclusion" not in body:
        raise invalid("CheckRun", "conclusion", "conclusion is required to complete a check run")
    if run.status == "completed" and body.get("status", "completed") != "completed":
        raise invalid("CheckRun", "status", "a completed check run cannot be reopened")
    if output and not output.get("title", run.title):
        raise invalid("CheckRun", "title", "title can't be blank")
    for name in ("summary", "text"):
        if len(output.get(name, "").encode()) > MAX_OUTPUT_BYTES:
            raise invalid("CheckRun", name, f"{name} exceeds a maximum bytesize of 65535")
    if not all(map(_is_valid_annotation, output.get("annotations", []))):
        raise invalid("CheckRun", "annotations")


def _is_valid_annotation(note: Json) -> bool:
    first, last = note["start_line"], note["end_line"]
    has_columns = "start_column" in note or "end_column" in note
    columns_fit = first == last and 1 <= note.get("start_column", 0) <= note.get("end_column", 0)
    longest = max(len(note.get(name, "").encode()) for name in ("message", "raw_details"))
    return bool(
        note["path"]
        and note["message"].strip()
        and 1 <= first <= last
        and (columns_fit or not has_columns)
        and len(note.get("title", "")) <= MAX_TITLE
        and longest <= MAX_ANNOTATION_BYTES
    )


def _apply(call: RestCall, run: CheckRun) -> None:
    output = call.body.get("output", {})
    for name, value in (call.body | output).items():
        if name == "annotations":
            run.annotations += value  # Nothing ever removes one.
        elif name != "output":
            setattr(run, name, value)
    if run.conclusion:
        run.status = "completed"
        run.completed_at = run.completed_at or iso(call.hub.clock.now())
        _leave_queue_on_failure(call.repo, run)
    call.hub.written += [output[name] for name in ("summary", "text") if name in output]


def _leave_queue_on_failure(repo: Repo, run: CheckRun) -> None:
    """A failed check ejects a pull request from the merge queue, and no later one puts it back."""
    for pr in repo.pulls.values():
        if pr.group_sha == run.head_sha and not repo.passes(run.head_sha, run.name):
            pr.queued = False
