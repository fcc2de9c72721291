"""Opening a question file with the library for its format, and finding its rows."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

import chardet

from peertui.engine import limits
from peertui.engine.questions import grid, nested, prose, workbook
from peertui.engine.questions.grid import Cells, Row
from peertui.models.errors import PeertuiError

FORMATS = "JSON, JSON Lines, CSV, TSV, Parquet, xlsx or plain text"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "gb18030")
_QUOTES_INSIDE = re.compile(r'"[^"]+"[^"]*[^"\s]\s*')
_UNREAD = {".xls", ".ods", ".numbers", ".doc", ".docx", ".odt", ".rtf", ".pdf", ".zip", ".gz", ".gguf", ".db"}


def decode(data: bytes) -> str:
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeError as error:
        raise PeertuiError("it is not text in a known encoding. Save it as UTF-8") from error


def read_text(path: Path) -> str:
    limits.check_size(path.stat().st_size)
    with path.open("rb") as file:
        return read_stream(file)


def read_stream(file: BinaryIO) -> str:
    data = bytearray()
    while block := file.read(1 << 20):  # a pipe has no size
        data += block
        limits.check_size(len(data))
    return decode(bytes(data))


def rows(path: Path, chosen: Mapping[str, str], notes: list[str]) -> Iterator[Row]:
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise PeertuiError(f"peertui does not read {suffix} files. Save it as {FORMATS}")
    limits.check_size(path.stat().st_size)
    if suffix in (".xlsx", ".xlsm"):
        return grid.rows(workbook.sheets(path), chosen, notes)
    if suffix == ".parquet":
        return _parquet(path)
    text = read_text(path)
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(?:\[\s*)?\{\s*"', text):
        return nested.rows(text, chosen)
    trials = {one: _delimited(text[:100_000], one, strict=False) for one in ",;\t|"}
    delimiter = max(trials, key=lambda one: grid.tabularity(trials[one], chosen))
    if suffix not in (".csv", ".tsv") and prose.is_prose(text, trials[delimiter], chosen):
        return prose.rows(text, notes)
    return grid.rows({"": _delimited(text, delimiter, strict=True)}, chosen, notes)


def _delimited(text: str, delimiter: str, strict: bool) -> Cells:
    """Quotes that are part of a cell's text are kept; one that is never closed would swallow the rows after it."""
    csv.field_size_limit(limits.FILE_BYTES)
    lines = io.StringIO(text, newline="").readlines()
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    cells: Cells = []
    for row in reader:
        limits.check_count(len(cells) // 2)
        raw = lines[start : reader.line_num]
        if strict and len(raw) > 1:
            try:
                next(
                    csv.reader([re.sub(r'" +(?=[,;|\t\r\n])', '"', line) for line in raw], reader.dialect, strict=True)
                )
            except csv.Error as error:
                raise PeertuiError(
                    f"row {len(cells) + 1} opens a quotation mark that is not closed. Mend it"
                ) from error
        if len(raw) == 1 and '"' in raw[0] and len(plain := raw[0].rstrip("\r\n").split(delimiter)) == len(row):
            row = [own if _QUOTES_INSIDE.fullmatch(own) else cell for own, cell in zip(plain, row, strict=True)]
        cells.append(row)
        start = reader.line_num
    return cells


def _parquet(path: Path) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(path)
        limits.check_size(sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)))
        records = (record for batch in file.iter_batches(256) for record in batch.to_pylist())
        yield from (Row(f"row {number}", record) for number, record in enumerate(records, 1))
    except pyarrow.ArrowException as error:
        raise PeertuiError("it is damaged, or not a Parquet file. Copy or write it again") from error
