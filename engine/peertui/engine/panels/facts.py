"""Facts about a model file that are slow to learn, remembered until the file changes."""

import contextlib
import dataclasses
import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from peertui.engine import paths
from peertui.engine.inference.shape import Layer, Shape, read_shape, shards, stamp

Progress = Callable[[str, int, int], None]  # what is being done, bytes done, bytes in all
_BLOCK = 8 << 20


def quietly(label: str, done: int, total: int) -> None:
    """Progress that nobody watches."""


def remembered(path: Path, name: str, learn: Callable[[], Any]) -> Any:
    key = hashlib.sha256(ascii((str(path.absolute()), name)).encode()).hexdigest()[:32]
    note, now = paths.cache() / "models" / f"{key}.json", str(stamp(path))
    with contextlib.suppress(OSError, ValueError, KeyError):
        return json.loads(note.read_bytes())[now]
    fact = learn()
    with contextlib.suppress(OSError):  # a full or read-only cache costs only time
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(json.dumps({now: fact}))
    return fact


def shape(path: Path) -> Shape:
    fields = remembered(path, "shape 1", lambda: dataclasses.asdict(read_shape(path)))
    return Shape(**fields | {"layers": tuple(Layer(**layer) for layer in fields["layers"])})


def digest(files: list[Path], label: str, progress: Progress) -> str:
    hashed, done, total = hashlib.sha256(), 0, sum(file.stat().st_size for file in files)
    for path in files:
        with path.open("rb") as file:
            while block := file.read(_BLOCK):
                hashed.update(block)
                progress(label, done := done + len(block), total)
    return hashed.hexdigest()


def identity(path: Path, progress: Progress = quietly, known: str | None = None) -> str:
    """The SHA-256 of the model's content."""
    return str(remembered(path, "sha256", lambda: known or digest(shards(path), f"Reading {path.name}", progress)))
