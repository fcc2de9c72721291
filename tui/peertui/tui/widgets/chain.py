"""One chain, with its thinking folded."""

import re

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from peertui.engine.text import count
from peertui.models.records import Chain
from peertui.tui import render


class ChainPane(VerticalScroll):
    ALLOW_MAXIMIZE = True
    unfolded = False
    words = ""  # to highlight
    _title: Text | None = None
    _shown: object = None

    def compose(self) -> ComposeResult:
        yield Static()

    def show(self, title: Text, thinking: str, text: str, streaming: bool = False, otherwise: str = "") -> None:
        now = title.plain, thinking, text, self.unfolded, otherwise
        if now == self._shown:
            return
        following = streaming and (title != self._title or self.scroll_y >= self.max_scroll_y)
        opened = self.unfolded or not text  # a model that has only thought so far is shown thinking
        size = count(len(thinking.split()), "word")
        fold = Text(f"▾ thinking ({size})" if opened else f"▸ thinking ({size}): t unfolds it", "italic")
        parts = [fold, render.plain(thinking, "dim") if opened else Text()] if thinking else []
        body = Text("\n\n").join(filter(None, [*parts, render.markdown(text)])) or render.plain(otherwise, "dim")
        for word in self.words.split():
            body.highlight_regex(rf"(?i)(?<![a-z]){re.escape(word)}", "reverse")
        self.query_one(Static).update(body)
        if following:
            self.scroll_end(animate=False)
        elif not streaming and title != self._title:
            self.scroll_home(animate=False)
        self.border_title, self._title, self._shown = title, title, now

    def show_chain(self, chain: Chain, starred: bool = False) -> None:
        self.show(render.chain_title(chain, starred), chain.thinking, chain.text, otherwise="This chain has no text.")
