"""`--format html`: each task's runs side by side, on one page that loads and runs nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files

from bot.evals.reports.model import (
    EvalReport,
    ShownRun,
    Table,
    comparison_sentences,
    comparison_title,
    difference_table,
    findings_of,
    metric_table,
)
from bot.evals.reports.steps import Step
from bot.render.html.markup import Html, badge, join, message, section, tag, whole_page
from rules.evals.results.amounts import amount
from rules.evals.results.comparison import Variant
from rules.formats.secrets import mask
from rules.model.words import clip, count

OUTCOMES = {True: ("pass", "good"), False: ("fail", "error"), None: ("unknown", "warning")}
TONES = {
    **dict.fromkeys(("ok", "better"), "good"),
    **dict.fromkeys(("misses its target", "unknown"), "warning"),
    **dict.fromkeys(("past its limit", "worse"), "error"),
}


def render_page(report: EvalReport) -> str:
    sheets = (("bot.render.html", "page.css"), ("bot.evals.reports", "page.css"))
    style = "".join(files(package).joinpath(name).read_text("utf-8") for package, name in sheets)
    main = tag("main", _header(report), *_sections(report))
    return whole_page(f"Evals: {report.suite}", main, style=Html(style))


def _header(report: EvalReport) -> Html:
    verdict = badge("passed", "good") if report.passed else badge("failed", "error")
    return tag(
        "header",
        tag("p", "reaudit evals", class_="muted"),
        tag("h1", report.suite, " ", verdict),
        *(tag("p", message(sentence)) for sentence in report.sentences),
    )


def _sections(report: EvalReport) -> Iterator[Html]:
    yield section("Metrics", _table(metric_table(report.readings)))
    for comparison in report.comparisons:
        yield section(
            message(comparison_title(comparison, report.base)),
            _table(difference_table(comparison)),
            *(tag("p", message(sentence)) for sentence in comparison_sentences(comparison)),
        )
    by_case = defaultdict(list)
    for run in report.runs:
        by_case[run.case].append(run)
    if report.comparisons:
        legend = "A marked step is one that no run on the other side took."
    else:
        legend = "A marked step is one that the task's first run did not take."
    yield section("Paths", tag("p", legend, class_="muted"), *map(_case, by_case.values()))


def _table(table: Table) -> Html:
    def row(cells: list[str]) -> Html:
        name, *figures, word = cells
        last = badge(word, TONES[word]) if word in TONES else word
        return tag("tr", tag("th", name, scope="row"), *(tag("td", c) for c in (*figures, last)))

    heading = tag("tr", *(tag("th", title, scope="col") for title in table[0]))
    whole = tag("table", tag("thead", heading), tag("tbody", *map(row, table[1:])))
    return tag("div", whole, class_="scroll", tabindex=0) if table[1:] else Html()


def _case(runs: Sequence[ShownRun]) -> Html:
    """One task's runs as columns. A repeat's variants stand side by side, the older first."""
    variants = [variant for variant in Variant if any(run.variant is variant for run in runs)]
    sides = {variant: [run for run in runs if run.variant is variant] for variant in variants}
    is_compared = len(variants) > 1
    tallies = [_tally(own, variant if is_compared else "") for variant, own in sides.items()]
    ordered = sorted(runs, key=lambda r: (sides[r.variant].index(r), variants.index(r.variant)))
    columns = []
    for run in ordered:
        others = [each for each in runs if each.variant is not run.variant] or runs[:1]
        usual = {(step.tool, step.input) for each in others for step in each.steps}
        title = f"{run.variant}, {run.title}" if is_compared else run.title
        columns.append(_column(run, title, usual))
    is_troubled = not all(run.passed for run in runs)
    return tag(
        "details",
        tag("summary", tag("b", runs[0].case), " ", *tallies),
        tag("p", clip(" ".join(mask(runs[0].prompt).split()), 600), class_="muted"),
        tag("div", *columns, class_=f"runs of-{len(variants)}"),
        class_="case",
        open="" if is_troubled or not is_compared else None,
    )


def _tally(runs: Sequence[ShownRun], label: str) -> Html:
    verdicts = [run.passed for run in runs]
    worst = min(verdicts, key=(False, None, True).index)
    return badge(f"{label} {verdicts.count(True)}/{len(runs)}".strip(), OUTCOMES[worst][1])


def _column(run: ShownRun, title: str, usual: set[tuple[str, str]]) -> Html:
    score = run.score
    figures = [
        count(score.steps, "step") if score.steps is not None else "",
        count(score.tokens, "token") if score.tokens is not None else "",
        amount("cost_usd", score.cost_usd) if score.cost_usd is not None else "",
        amount("latency_s", score.latency_s) if score.latency_s is not None else "",
    ]
    steps = [_step(step, is_usual=(step.tool, step.input) in usual) for step in run.steps]
    left_out = (score.steps or 0) - len(steps)
    return tag(
        "article",
        tag("h3", title, " ", badge(*OUTCOMES[run.passed])),
        tag("small", ", ".join(filter(None, figures))),
        tag("ol", *steps) if steps else tag("p", "No calls.", class_="muted"),
        tag("p", f"And {count(left_out, 'more step')}.") if left_out > 0 else "",
        join(tag("p", message(text), class_="remark") for text in findings_of(run)),
    )


def _step(step: Step, is_usual: bool) -> Html:
    badges = [badge(kind, "error") for kind in step.faults]
    if step.failed:
        badges.append(badge("failed", "warning"))
    if step.agent:
        badges.append(badge(step.agent, "notice"))
    said = tag("code", step.input.replace("\n", " \u21b5 "))
    return tag("li", tag("b", step.tool), " ", *badges, said, class_=None if is_usual else "apart")
