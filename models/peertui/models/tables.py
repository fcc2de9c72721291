"""The schema. Change it only together with a new migration."""

from typing import Any

from sqlalchemy import JSON, Index, Table
from sqlmodel import Field, SQLModel


class RunRow(SQLModel, table=True):
    __tablename__ = "run"
    __table_args__ = {"sqlite_autoincrement": True}

    id: int | None = Field(default=None, primary_key=True)
    uid: str = Field(index=True)
    source: str
    created: str
    imported_from: list[str] = Field(sa_type=JSON)
    settings: dict[str, Any] = Field(sa_type=JSON)
    frames: dict[str, Any] = Field(sa_type=JSON)


class QuestionRow(SQLModel, table=True):
    """`flags`, `winner` and `answer` repeat the verdict under the run's rule, so that lists need no chains."""

    __tablename__ = "question"
    __table_args__ = (
        Index("ix_question_place", "run_id", "position", unique=True),
        Index("ix_question_list", "run_id", "position", "status", "flags", "starred", "winner", "topic"),
        {"sqlite_autoincrement": True},
    )

    id: int | None = Field(default=None, primary_key=True)
    run_id: int = Field(foreign_key="run.id", ondelete="CASCADE")
    position: int
    status: str
    flags: int
    winner: str | None
    answer: str | None
    starred: bool
    name: str
    gold: str | None
    topic: str | None
    options: dict[str, Any] = Field(sa_type=JSON)
    failures: list[Any] = Field(sa_type=JSON)
    marks: dict[str, Any] = Field(sa_type=JSON)
    text: str
    context: str | None
    bank_row: dict[str, Any] = Field(sa_type=JSON)


class ChainRow(SQLModel, table=True):
    __tablename__ = "chain"

    question_id: int = Field(foreign_key="question.id", ondelete="CASCADE", primary_key=True)
    agent: str = Field(primary_key=True)
    seat: int
    answer: str | None
    finish: str
    asked: bool
    tokens: int | None
    prompt_tokens: int | None
    seconds: float | None
    reused: bool
    text: str
    thinking: str
    key: str | None = Field(index=True)


class ReviewRow(SQLModel, table=True):
    __tablename__ = "review"

    question_id: int = Field(foreign_key="question.id", ondelete="CASCADE", primary_key=True)
    judge: str = Field(primary_key=True)
    agent: str = Field(primary_key=True)
    score: float
    expected: float | None
    kept: int | None
    tokens: int | None
    prompt_tokens: int | None
    seconds: float | None
    reused: bool
    reason: str | None
    distribution: list[float] | None = Field(sa_type=JSON)
    key: str | None = Field(index=True)


class CalibrationRow(SQLModel, table=True):
    __tablename__ = "calibration"

    panel: str = Field(primary_key=True)
    weights: dict[str, Any] = Field(sa_type=JSON)


RUN: Table = SQLModel.metadata.tables["run"]
QUESTION: Table = SQLModel.metadata.tables["question"]
CHAIN: Table = SQLModel.metadata.tables["chain"]
REVIEW: Table = SQLModel.metadata.tables["review"]
CALIBRATION: Table = SQLModel.metadata.tables["calibration"]
