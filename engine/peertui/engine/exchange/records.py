"""The exchange format's record, written from a trace. docs/formats.md describes it."""

from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from typing import Any

from peertui.engine.method import wording
from peertui.engine.method.verdicts import verdicts
from peertui.models.records import Flag, Run, Trace, Verdict
from peertui.models.settings import Rule
from peertui.models.store import PAGE, Store

FORMAT = 1


def judged(
    store: Store, run: Run, rule: Rule | None = None, ids: list[int] | None = None
) -> Iterator[tuple[Trace, Verdict]]:
    ids = store.trace_ids(run) if ids is None else ids
    for start in range(0, len(ids), PAGE):
        traces = list(store.traces(ids[start : start + PAGE]))
        yield from zip(traces, verdicts(traces, run, rule), strict=True)


def of_run(
    store: Store, run: Run, rule: Rule | None = None, notes: bool = False, ids: list[int] | None = None
) -> Iterator[dict[str, Any]]:
    """A calibration learned after the run does not travel with it, so it is used only if the rule needs it."""
    origin = {"format": FORMAT, "uid": run.uid, "source": run.source, "created": run.created}
    origin |= {"settings": asdict(run.settings), "frames": dict(sorted(run.frames.items()))}
    run = run if rule == "fitted" else replace(run, calibration=run.settings.calibration)
    return (_record(trace, verdict, run, notes) | {"run": origin} for trace, verdict in judged(store, run, rule, ids))


def question_record(trace: Trace) -> dict[str, Any]:
    question = trace.question
    return {
        "id": question.id,
        "question": question.text,
        "context": question.context,
        "options": question.options,
        "gold": question.gold,
        "topic": question.topic,
        "columns": question.columns,
        "position": trace.position,
        "chains": [],
        "reviews": [],
    }


def _record(trace: Trace, verdict: Verdict, run: Run, notes: bool) -> dict[str, Any]:
    seats = {name: seat for seat, name in enumerate(run.settings.names)}
    chains = sorted(trace.chains.values(), key=lambda chain: chain.seat)
    reviews = sorted(trace.reviews.values(), key=lambda review: (seats[review.judge], seats[review.agent]))
    outcome = {
        "rule": verdict.rule,
        "agent": verdict.agent,
        "answer": verdict.answer,
        "score": verdict.means.get(verdict.agent or ""),
        "vote": verdict.vote,
        "confidence": verdict.confidence,
        "flags": [str(flag.name).lower() for flag in Flag if flag in verdict.flags],
        "notices": [*wording.cautions(trace, run, verdict), *filter(None, [wording.starter_notice(run)])],
    }
    return question_record(trace) | {
        "chains": [_flat(chain) for chain in chains],
        "reviews": [_flat(review) for review in reviews],
        "verdict": None if trace.status == "pending" else outcome,
        "status": trace.status,
        "failures": [_flat(failure) for failure in trace.failures],
        **({"marks": asdict(trace.marks)} if notes else {}),
    }


def _flat(work: Any) -> dict[str, Any]:
    return {field.name: getattr(work, field.name) for field in fields(work)}
