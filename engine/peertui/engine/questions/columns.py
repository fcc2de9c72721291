"""What a column's name means."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from peertui.models.errors import PeertuiError

# For each role, the usual names, likeliest first; compared without case, accents, spaces or punctuation.
_NAMES = {
    "question": "question questiontext questionstem stem qtext itemstem itemtext questions leadin prompt pregunta "
    "enunciado frage domanda pergunta 题目 问题 题干 query mcq text q item",
    "context": "context contexts abstract passage vignette scenario clinicalvignette clinicalscenario "
    "case clinicalcase contexto",
    "options": "options choices answers alternatives answerchoices answeroptions opciones 选项",
    "key": "answeridx correctanswer correctoption correctchoice correctletter answerletter answerkey key correct gold "
    "finaldecision answer ans rightanswer correctresponse answerindex correctindex answerid cop ra respuestacorrecta "
    "respuesta correcta clave antwort losung richtigeantwort reponse bonnereponse 答案 正确答案 solution target label",
    "id": "id questionid qid itemid pubid pmid uid questionnumber questionno qno number no nr num item q",
    "topic": "topic subjectname subject category specialty speciality system discipline domain theme tema area "
    "topicname metainfo chapter section src source sheet",
    "image": "image images img imageurl imagepath imagefile figure picture imagen",
}
ROLES = {role: names.split() for role, names in _NAMES.items()}
_OPTION = re.compile(
    r"(?:option|opt|op|choice|answer|ans|alternative|response|opcion|respuesta|antwort|选项)?([a-z]|\d\d?)(?:text)?"
)
_DISTRACTOR = re.compile(r"(?:distract[oe]r|(?:wrong|incorrect)(?:answer|option)?)(?:[a-z]|\d\d?)?")


@dataclass(frozen=True)
class Layout:
    roles: dict[str, list[str]]  # the columns that can fill each role, best first
    options: dict[str, str]  # column by the option's own label, in order
    distractors: list[str]

    def describe(self, header: Iterable[str]) -> str:
        used = {role: names if role == "question" else names[:1] for role, names in self.roles.items()}
        used["options"] = [*self.options.values(), *self.distractors] or used["options"]
        used["nothing"] = [name for name in header if not any(name in names for names in used.values())][:20]
        return "; ".join(f"{role} from {', '.join(names)}" for role, names in used.items() if names)


@lru_cache(4096)
def plain(name: str) -> str:
    bare = re.sub(r"(?<=\w)\s*\(.*\)", "", name[:100].replace("#", "no"))
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", bare).casefold())


def parse_choices(pairs: Iterable[str]) -> dict[str, str]:
    """From ROLE=NAME, as the user types it."""
    chosen = {role.strip().lower(): name.strip() for role, _, name in (pair.partition("=") for pair in pairs)}
    if not all(role in ROLES and name for role, name in chosen.items()):
        raise PeertuiError(f"A column is named as ROLE=NAME, where ROLE is one of: {', '.join(ROLES)}.")
    return chosen


def layout(header: Iterable[str], chosen: Mapping[str, str]) -> Layout:
    """`chosen` gives the user's own column for a role."""
    return _layout(tuple(header), tuple(chosen.items()))


@lru_cache(256)
def _layout(header: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> Layout:
    roles = {role: [column for column in header if plain(column) == plain(name)] for role, name in chosen}
    free = [column for column in header if not any(column in columns for columns in roles.values())]
    for role, names in ROLES.items():
        if role not in roles:
            roles[role] = [column for name in names for column in free if plain(column) == name]
            if role == "question":  # a stem and its lead-in are joined; a vaguer name counts only alone
                joined = [column for column in free if plain(column) in names[: names.index("prompt")]]
                roles[role] = joined or roles[role][:1]
            free = [column for column in free if column not in roles[role]]
    named = {found[1].upper(): column for column in free if (found := _OPTION.fullmatch(plain(column)))}
    options: dict[str, str] = {}
    for labels in ("ABCDEFGHIJKLMNOPQRSTUVWXYZ", list(map(str, range(26))), list(map(str, range(1, 27)))):
        if not options and labels[0] in named and labels[1] in named:
            run = labels[: next((n for n, label in enumerate(labels) if label not in named), None)]
            options = {label: named[label] for label in run}
    wrong = [column for column in free if _DISTRACTOR.fullmatch(plain(column))]
    if not options and roles["key"]:  # the correct answer stands in for the first option
        wrong += [column for column in named.values() if len(plain(column)) > 2]
    return Layout(roles, options, wrong if len(wrong) > 1 or not named else [])
