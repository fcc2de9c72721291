"""A run as Markdown, or as one HTML page that loads nothing and runs nothing."""

import re
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from peertui.engine.exchange.records import judged
from peertui.engine.method import wording
from peertui.engine.reports import sections
from peertui.engine.reports.analysis import Analysis
from peertui.engine.text import figure, one_line, printable
from peertui.models.records import Run
from peertui.models.settings import Rule
from peertui.models.store import Store

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|#&~$!]|^[-+=]|(?<=^\d)[.)]|(?<=\w):(?=//)")


def _inline(text: object) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(printable(str(text)).split()))


def _fenced(text: str) -> Markup:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return Markup(f"{fence}text\n{printable(text)}\n{fence}")


def render(suffix: str, store: Store, run: Run, rule: Rule | None, notes: bool, ids: list[int] | None) -> Iterator[str]:
    html = suffix == ".html"
    escape = printable if html else _inline
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=html,
        finalize=lambda value: value if isinstance(value, Markup) else escape(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    environment.filters |= {"fenced": _fenced, "figure": figure, "one_line": one_line}
    analysis = None if ids or len(store.trace_ids(run)) == 1 else Analysis(store, run, rule)
    if analysis and not notes:
        analysis.person = {}
    report = (
        sections.report(analysis)
        if analysis
        else sections.Report(f"Run {run.id}", list(filter(None, [wording.starter_notice(run)])))
    )
    return environment.get_template(f"run{suffix}.jinja").generate(
        run=run,
        names=run.settings.names,
        report=report,
        judged=judged(store, run, rule, ids),
        wording=wording,
        notes=notes,
    )
