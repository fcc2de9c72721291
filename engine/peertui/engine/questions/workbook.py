"""The cells of an xlsx file, as its author sees them."""

import datetime
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from peertui.engine import limits
from peertui.engine.questions.grid import DATE, Cells
from peertui.models.errors import PeertuiError

_SCRIPTS = {
    "superscript": str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"),
    "subscript": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
}


def sheets(path: Path) -> dict[str, Cells]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            limits.check_size(sum(member.file_size for member in archive.infolist()))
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
