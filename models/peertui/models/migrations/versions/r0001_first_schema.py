"""Runs, questions, chains, reviews, calibrations and the search index."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _columns(nullable: bool, **types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=nullable) for name, kind in types.items()]


def upgrade() -> None:
    text, integer, real, flag, json = sa.String, sa.Integer, sa.Float, sa.Boolean, sa.JSON
    op.create_table(
        "run",
        sa.Column("id", integer, primary_key=True),
        *_columns(False, uid=text, source=text, created=text, imported_from=json, settings=json, frames=json),
        sqlite_autoincrement=True,
    )
    # Long text comes last in each row, so that SQLite reads the short columns without it.
    op.create_table(
        "question",
        sa.Column("id", integer, primary_key=True),
        sa.Column("run_id", integer, sa.ForeignKey("run.id", ondelete="CASCADE"), nullable=False),
        *_columns(False, position=integer, status=text, flags=integer, starred=flag, name=text),
        *_columns(True, winner=text, answer=text, gold=text, topic=text),
        *_columns(False, options=json, failures=json, marks=json, text=text),
        *_columns(True, context=text),
        *_columns(False, bank_row=json),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "chain",
        sa.Column("question_id", integer, sa.ForeignKey("question.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("agent", text, primary_key=True),
        *_columns(False, seat=integer, finish=text, asked=flag, reused=flag),
        *_columns(True, answer=text, tokens=integer, prompt_tokens=integer, seconds=real, key=text),
        *_columns(False, text=text, thinking=text),
    )
    op.create_table(
        "review",
        sa.Column("question_id", integer, sa.ForeignKey("question.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("judge", text, primary_key=True),
        sa.Column("agent", text, primary_key=True),
        *_columns(False, score=real, reused=flag),
        *_columns(True, expected=real, kept=integer, tokens=integer, prompt_tokens=integer, seconds=real, key=text),
        *_columns(True, distribution=json, reason=text),
    )
    op.create_table("calibration", sa.Column("panel", text, primary_key=True), *_columns(False, weights=json))
    op.create_index("ix_run_uid", "run", ["uid"])
    op.create_index("ix_question_place", "question", ["run_id", "position"], unique=True)
    op.create_index(
        "ix_question_list", "question", ["run_id", "position", "status", "flags", "starred", "winner", "topic"]
    )
    op.create_index("ix_chain_key", "chain", ["key"])
    op.create_index("ix_review_key", "review", ["key"])
    op.execute("CREATE VIRTUAL TABLE search USING fts5(body, tokenize = 'unicode61 remove_diacritics 2')")
