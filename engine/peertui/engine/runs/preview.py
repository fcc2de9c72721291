"""What a run would do, without loading a model or storing anything."""

from peertui.engine.panels import config
from peertui.engine.questions.bank import Bank
from peertui.engine.runs.start import Options, shard_places
from peertui.engine.text import count


def describe(bank: Bank, options: Options, shard: tuple[int, int] | None) -> list[str]:
    settings, questions = config.load(), len(shard_places(len(bank.questions), shard))
    panel = options.panel or settings.panel
    agents = len(options.models or (config.panel(settings, panel) if panel else config.BUILT_IN["laptop"]))
    reviews = questions * agents * (agents - 1 + options.self_review)
    who = count(agents, "agent") + (
        "" if options.models else f" (panel {panel})" if panel else " (no panel is chosen yet)"
    )
    share = f" in shard {shard[0]}/{shard[1]}" if shard else ""
    most = "at most " if options.review == "decisive" else ""
    work = f"{count(questions * agents, 'chain')} and {most}{count(reviews, 'review')}"
    return [
        *bank.notes,
        bank.describe(),
        f"Planned{share}: {work} by {who}{'' if options.fresh else ', less any that are stored'}.",
    ]
