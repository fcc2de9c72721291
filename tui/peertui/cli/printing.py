"""Results, printed with Rich. Text is never read as markup."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from peertui.engine.text import one_line, printable
from peertui.models.records import Question, Run, Trace, Verdict
from peertui.models.settings import Rule

if TYPE_CHECKING:
    from peertui.engine.reports.sections import Report
    from peertui.models.listing import QuestionLine


def console(aside: bool = False) -> Console:
    return Console(stderr=aside, markup=False, emoji=False, highlight=False)


def say(text: str, aside: bool = False) -> None:
    """`aside` is progress or advice, which goes to standard error."""
    if text:
        click.echo(printable(text), err=aside)


def columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A line for each row, for people and for grep. Rich's tables take seconds over thousands of rows."""
    out = console()
    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    lines = ["  ".join([*map(set_cell_size, row[:-1], widths), row[-1]]) for row in (header, *rows)]
    if out.is_terminal:
        lines = [line if cell_len(line) <= out.width else set_cell_size(line, out.width - 1) + "…" for line in lines]
    click.echo("\n".join([click.style(lines[0], bold=True), *lines[1:]]))


def examples(questions: Sequence[Question]) -> None:
    from peertui.tui import render

    for question in questions:
        console().print(Text(f"\n{one_line(question.id)}", "bold"), render.preview(question), sep="\n")


def trace(trace: Trace, run: Run, rule: Rule | None = None, thinking: bool = False) -> None:
    from rich.table import Table

    from peertui.engine.method import wording
    from peertui.engine.method.verdicts import verdict
    from peertui.tui import render

    out, result, names = console(), verdict(trace, run, rule), run.settings.names

    def write(*texts: Text) -> None:
        out.print(*filter(None, texts), sep="\n", soft_wrap=not out.is_terminal)

    write(render.question(trace.question))
    for name in filter(trace.chains.__contains__, names):
        chain = trace.chains[name]
        out.print()
        out.rule(style="dim")
        heading = render.chain_title(chain, starred=name == result.agent)
        write(Text.assemble(heading, style="bold"))
        folded = chain.thinking and (
            chain.thinking if thinking or not chain.text else "▸ thinking (--thinking shows it)"
        )
        write(render.plain(folded, "dim"), render.markdown(chain.text))
        for review in (trace.reviews[judge, name] for judge in names if (judge, name) in trace.reviews):
            title = f"\n{wording.review_title(review)}  {wording.spread(review.distribution)}"
            write(render.plain(title, "cyan"), render.plain(review.reason or "", "dim"))
    out.print()
    out.rule(style="dim")
    if trace.reviews:
        table = Table("judge", *(str(n) for n in range(1, len(names) + 1)), box=None, pad_edge=False)
        for number, judge in enumerate(names, 1):
            reviews = (trace.reviews.get((judge, name)) for name in names)
            table.add_row(
                render.plain(f"{number} {judge}"),
                *(render.score(review.score if review else None) for review in reviews),
            )
        table.add_row("mean", *(render.score(result.means.get(name)) for name in names))
        out.print(table, "")
    write(
        *(render.plain(f"{failure.by} failed: {failure.message}", "red") for failure in trace.failures),
        render.verdict(trace, run, result),
    )
    write(render.plain(wording.marks(trace), "magenta"), Text(f"Stored as run {run.id}.", "dim"))


def verdicts(judged: Iterable[tuple[Trace, Verdict]], run: Run) -> None:
    from peertui.engine.method import wording

    rows = [
        (
            one_line(trace.question.id, 40),
            wording.outcome(trace.status, verdict.flags),
            one_line(verdict.answer or "", 12) if trace.status != "pending" else "",
            one_line(trace.question.gold or "", 12),
            one_line(verdict.agent or "", 30) if trace.status != "pending" else "",
            one_line(trace.question.text),
        )
        for trace, verdict in judged
    ]
    columns(("id", "", "answer", "key", "winner", "question"), rows)
    say(wording.starter_notice(run))
    say(f"`peertui show {run.id} ID` shows one question's trace.", aside=True)


def hits(lines: Sequence["QuestionLine"]) -> None:
    from peertui.tui import render

    out = console()
    for line in lines:
        title = Text.assemble((f"run {line.run}, {one_line(line.name)}  ", "bold"), one_line(line.text))
        out.print(title, no_wrap=True, overflow="ellipsis", soft_wrap=not out.is_terminal)
        out.print(Text("  ") + render.snippet(line.snippet))


def report(report: "Report") -> None:
    from rich import box
    from rich.table import Column, Table

    from peertui.tui import render

    out = console()
    out.print(render.plain(report.title, "bold"), *map(render.plain, report.sentences), sep="\n")
    for section in report.sections:
        heads = [
            Column(render.plain(name), justify="right" if n else "left", overflow="fold")
            for n, name in enumerate(section.columns)
        ]
        table = Table(*heads, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for row in section.rows:
            table.add_row(*map(render.cell, row))
        out.print(render.plain(f"\n{section.title}", "bold"), table)
        if section.note:
            out.print(render.plain(section.note, "dim"))
