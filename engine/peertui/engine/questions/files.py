"""Opening a question file with the library for its format, and finding its rows."""

import csv
import datetime
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import chardet

from peertui.engine import limits
from peertui.engine.questions import columns, grid, prose
from peertui.engine.questions.grid import DATE, Cells, Row
from peertui.models.errors import PeertuiError

FORMATS = "JSON, JSON Lines, CSV, TSV, Parquet, xlsx or plain text"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "gb18030")
_SCRIPTS = {
    "superscript": str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"),
    "subscript": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
}
_QUOTES_INSIDE = re.compile(r'"[^"]+"[^"]*[^"\s]\s*')
_UNREAD = {".xls", ".ods", ".numbers", ".doc", ".docx", ".odt", ".rtf", ".pdf", ".zip", ".gz", ".gguf", ".db"}


def decode(data: bytes) -> str:
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeError as error:
        raise PeertuiError("it is not text in a known encoding. Save it as UTF-8") from error


def check_count(questions: int) -> None:
    if questions > limits.QUESTIONS:
        raise PeertuiError(f"it has over {limits.QUESTIONS:,} questions, which is the limit. Split it")


def check_size(size: int, limit: int = limits.FILE_BYTES) -> None:
    if size > limit:
        raise PeertuiError(f"it holds over {limit // 10**6:,} MB, which is the limit. Split it")


def read_text(path: Path) -> str:
    check_size(path.stat().st_size)
    with path.open("rb") as file:
        return read_stream(file)


def read_stream(file: BinaryIO) -> str:
    data = bytearray()
    while block := file.read(1 << 20):  # a pipe has no size
        data += block
        check_size(len(data))
    return decode(bytes(data))


def rows(path: Path, chosen: Mapping[str, str], notes: list[str]) -> Iterator[Row]:
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise PeertuiError(f"peertui does not read {suffix} files. Save it as {FORMATS}")
    check_size(path.stat().st_size)
    if suffix in (".xlsx", ".xlsm"):
        return grid.rows(_sheets(path), chosen, notes)
    if suffix == ".parquet":
        return _parquet(path)
    text = read_text(path)
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(?:\[\s*)?\{\s*"', text):
        return _json(text, chosen)
    delimiter = max(",;\t|", key=lambda one: grid.tabularity(_delimited(text[:100_000], one, strict=False), chosen))
    if suffix not in (".csv", ".tsv") and prose.is_prose(
        text, _delimited(text[:100_000], delimiter, strict=False), chosen
    ):
        return prose.rows(text, notes)
    return grid.rows({"": _delimited(text, delimiter, strict=True)}, chosen, notes)


def _delimited(text: str, delimiter: str, strict: bool) -> Cells:
    """Quotes that are part of a cell's text are kept; one that is never closed would swallow the rows after it."""
    csv.field_size_limit(limits.FILE_BYTES)
    lines = io.StringIO(text, newline="").readlines()
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    cells: Cells = []
    for row in reader:
        check_count(len(cells) // 2)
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


def _sheets(path: Path) -> dict[str, Cells]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, rich_text=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record a wrong size, which would hide rows
            return {sheet.title: [[_shown(cell) for cell in row] for row in sheet.rows] for sheet in book.worksheets}
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise PeertuiError("it is damaged, locked with a password, or not a workbook. Save it again as xlsx") from error


def _shown(cell: Any) -> str:
    """A cell as the spreadsheet shows it: 5%, not 0.05."""
    value = cell.value
    if isinstance(value, list):  # in several fonts: 10⁹ is not 109
        return "".join(
            str(run).translate(_SCRIPTS.get(getattr(getattr(run, "font", None), "vertAlign", ""), {})) for run in value
        )
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return DATE + str(value).removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else re.sub(r"_x000D_\n?", "\n", str(value))
    form = re.fullmatch(r'(#,##)?0(?:\.(0+))?(%?)((?:\\? |"[^"]*")*)', cell.number_format or "")
    if form is None:
        return f"{value:.15g}"
    unit = form[3] + re.sub(r'["\\]', "", form[4])
    return f"{value * (100 if form[3] else 1):{',' if form[1] else ''}.{len(form[2] or '')}f}{unit}"


def _parquet(path: Path) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(path)
        check_size(sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)))
        records = (record for batch in file.iter_batches(256) for record in batch.to_pylist())
        yield from (Row(f"row {number}", record) for number, record in enumerate(records, 1))
    except pyarrow.ArrowException as error:
        raise PeertuiError("it is damaged, or not a Parquet file. Copy or write it again") from error


def _json(text: str, chosen: Mapping[str, str]) -> Iterator[Row]:
    """One document, or one for each line."""
    lines = text.split("\n")
    try:
        try:
            document = json.loads(text)
        except ValueError as error:
            if (
                sum(line.lstrip().startswith("{") and line.rstrip().endswith(("}", "},")) for line in lines[:3]) < 1
                or text.lstrip()[0] != "{"
            ):
                raise PeertuiError(f"it is not valid JSON: {error}. Mend it there") from error
        else:
            found = _records(document, chosen, {}, 0)
            yield from (Row(f"record {number}", record) for number, record in enumerate(found, 1))
            return
        for number, line in enumerate(lines, 1):
            try:
                found = _records([json.loads(line.rstrip().rstrip(","))] if line.strip() else [], chosen, {}, 0)
                yield from (Row(f"line {number}", record) for record in found)
            except ValueError as error:
                yield Row(f"line {number}", {}, f"it is not valid JSON ({getattr(error, 'msg', error)})")
    except RecursionError as error:
        raise PeertuiError(f"it is nested over {limits.NESTING} levels deep, which is the limit") from error


def _records(node: Any, chosen: Mapping[str, str], inherited: dict[str, Any], depth: int) -> Iterator[dict[str, Any]]:
    """Objects that hold a question, at any depth, with the names and topics of the objects around them."""
    if depth > limits.NESTING:
        raise RecursionError
    if isinstance(node, dict):
        roles = columns.layout(node, chosen).roles
        if roles["question"] and isinstance(node[roles["question"][0]], str | int | float | None):
            yield (inherited if not roles["id"] else {k: v for k, v in inherited.items() if k != "id"}) | node
            return
        around = {
            name: node[name] for name in ("name", *roles["topic"], *roles["context"]) if isinstance(node.get(name), str)
        }
        children = [
            (child, inherited | around | ({"id": name} if isinstance(child, dict) else {}))
            for name, child in node.items()
        ]
    elif isinstance(node, list):
        children = [(child, {k: v for k, v in inherited.items() if k != "id"}) for child in node]
    else:
        return
    found = [list(_records(child, chosen, scope, depth + 1)) for child, scope in children]
    siblings = sum(map(bool, found)) > 1 or (isinstance(node, list) and (any(found) or not depth))
    for (child, _), records in zip(children, found, strict=True):
        # An object among questions that holds none is a bad row, and is reported as one.
        yield from records or ([child] if siblings and isinstance(child, dict) else [])
