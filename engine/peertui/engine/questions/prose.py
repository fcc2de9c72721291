"""A bank written as plain text: questions, each with lettered options and perhaps its answer."""

import re
from collections.abc import Iterator, Mapping

from peertui.engine.questions import grid
from peertui.engine.questions.typed import KEY_LINE, NOTE_LINE, OPTION_LINE, tidy

_NUMBER = re.compile(r"[#*\s]*(?:(?:question|q|pregunta)\.? ?(\d+)[.):]?|(\d+)[.)、])(?:\*\*)?(?:\s+|$|(?<=、))", re.I)


def is_prose(text: str, cells: grid.Cells, chosen: Mapping[str, str]) -> bool:
    """Not so if it has a header, or the same separator several times in most lines."""
    at, even = grid.header_at(cells, chosen), grid.tabularity(cells, chosen)[1]
    if at is not None:
        return len(cells[at]) == 1
    return (
        len(OPTION_LINE.findall(text[:100_000])) > 1
        or max(map(len, cells), default=0) < 4
        or even < 0.8 * sum(map(any, cells))
    )


def rows(text: str, notes: list[str]) -> Iterator[grid.Row]:
    lines = tidy(text).split("\n")
    lettered = any(map(OPTION_LINE.match, lines))
    blocks: list[tuple[int, list[str]]] = []
    seen, number, gap = "", 0, False  # the last part of this question that was seen: options, key or note
    for at, line in enumerate(lines, 1):
        if not line.strip():
            gap = True
            continue
        numbered = _NUMBER.match(line)
        value = int(numbered[1] or numbered[2]) if numbered else 0
        part = (
            "key"
            if KEY_LINE.match(line)
            else "note"
            if NOTE_LINE.match(line)
            else "options"
            if OPTION_LINE.match(line)
            else ""
        )
        counts_on = value == number + 1 and (gap or not number or not lettered) and (seen or not number or gap)
        follows_on = not part and (seen == "key" or (seen and (value or (gap and not (seen == "note" and number)))))
        stands_alone = not (lettered or part or number) and (
            gap or (blocks and blocks[-1][1][-1].rstrip().endswith("?"))
        )
        if not blocks or (counts_on and (number or seen or _is_title(blocks[-1][1]))) or follows_on or stands_alone:
            blocks.append((at, [line[numbered.end() :] if numbered else line]))
            seen, number = "", value or number
        else:
            blocks[-1][1].extend([""] * gap + [line])
            seen = part or seen
        gap = False
    for at, block in blocks:
        if at == 1 and len(blocks) > 1 and _is_title(block) and not _NUMBER.match(lines[0]):
            notes.append("Passed over as a title: line 1.")
        else:
            bare = lettered and not any(map(OPTION_LINE.match, block)) and "?" not in "".join(block)
            yield grid.Row(f"line {at}", {"question": "\n".join(block)}, "it has no lettered options" if bare else None)


def _is_title(block: list[str]) -> bool:
    return len(block) < 6 and not any(
        "?" in line or line.rstrip().endswith(":") or OPTION_LINE.match(line) for line in block
    )
