"""From the panel that a user names to agents that are known to load."""

from collections.abc import Sequence
from dataclasses import fields, replace
from importlib.metadata import version

from peertui.engine import limits, paths
from peertui.engine.inference.hardware import Machine, unused_gpu
from peertui.engine.inference.pool import Pool
from peertui.engine.panels import config, facts, library, starter
from peertui.engine.panels.config import Member
from peertui.engine.text import count
from peertui.models.errors import PeertuiError
from peertui.models.settings import Agent, Sampling

GPU_PANEL_VRAM = 22e9


class NotDownloaded(PeertuiError):
    """Models that a download would provide. The caller may offer one."""

    def __init__(self, models: list[str], panel: str | None, proposed: bool, warning: str | None) -> None:
        self.models, self.panel, self.proposed = models, panel, proposed
        self.situation = f"{count(len(models), 'model')} of this panel must first be downloaded: {', '.join(models)}."
        if proposed:
            self.situation = (
                f"No panel is chosen. The one that suits this machine is `{panel}` ({config.ABOUT[panel or '']})."
            )
        self.situation = "\n".join(filter(None, [warning, self.situation]))
        self.advice = (
            f"Run `peertui models pull {panel or ' '.join(models)}`, "
            "or use files that you have: see `peertui models list`, then pass -m for each."
        )
        super().__init__(f"{self.situation}\n{self.advice}")


def suggest(machine: Machine) -> str:
    """Never the starter panel, which knows no medicine."""
    return "gpu" if sum(gpu.total for gpu in machine.gpus) >= GPU_PANEL_VRAM else "laptop"


def absent(members: Sequence[Member], models: Sequence[library.Model]) -> list[str]:
    return [one.model for one in members if not one.url and not _locate(one, models)]


def to_pull(names: Sequence[str]) -> list[str]:
    """Of these panels and models, the models that are not on this machine."""
    settings = config.load()
    panels = config.panels(settings)
    members = [member for name in names for member in panels.get(name) or [config.member(name)]]
    return absent(members, library.discover(settings.folders))


def seat(panel: str | None, models: Sequence[str], pool: Pool, progress: facts.Progress) -> tuple[Agent, ...]:
    """The agents for `-m` models, or else the named panel, the default one, or the one that suits this machine."""
    settings = config.load()
    proposed = not (models or panel or settings.panel)
    panel = None if models else panel or settings.panel or suggest(pool.machine())
    members = config.panel(settings, panel) if panel else [config.member(model) for model in models]
    if len(members) > limits.AGENTS:
        raise PeertuiError(f"A panel has at most {limits.AGENTS} agents, not {len(members)}.")
    found = library.discover(settings.folders)
    missing = absent(members, found)
    for name in missing:
        _require_pullable(name)
    if missing:
        raise NotDownloaded(missing, panel, proposed, unused_gpu(pool.machine()))
    agents: list[Agent] = []
    for member in members:
        agent = _agent(member, _locate(member, found), pool, progress)
        names = (f"{agent.name}-{n}" if n > 1 else agent.name for n in range(1, len(members) + 2))
        agents.append(replace(agent, name=next(name for name in names if all(name != a.name for a in agents))))
    return tuple(agents)


def remember(name: str, models: Sequence[str]) -> None:
    """Save a panel. Paths are made absolute, so that it works from any folder."""
    settings = config.load()
    found, members = library.discover(settings.folders), []
    known = {config.typed(one): one for panel in config.BUILT_IN.values() for one in panel}
    for member in (known.get(model) or config.member(model) for model in models):
        model = _locate(member, found)
        if model:
            facts.shape(model.path)
        elif not member.url:
            _require_pullable(member.model)
        moves = model and (model.store == "./models" or paths.expand(member.model).is_file())
        members.append(member.model_copy(update={"model": str(model.path)}) if model and moves else member)
    config.save_panel(name, members)


def find_again(agent: Agent, progress: facts.Progress) -> Agent:
    """The agent of a stored run, with a path to the very same weights."""
    path = agent.path
    if agent.url or (path.is_file() and facts.identity(path, progress) == agent.identity):
        return agent
    for model in library.discover(config.load().folders):
        if model.path.name == path.name and facts.identity(model.path, progress) == agent.identity:
            return replace(agent, model=str(model.path))
    raise PeertuiError(
        f"{path} {'has changed' if path.exists() else 'is missing'} since this run began. "
        "Put the same file back, or start a new run, which reuses the other agents' work."
    )


def _require_pullable(name: str) -> None:
    if name not in starter.MODELS and not library.REPO.fullmatch(name):
        raise PeertuiError(f"There is no model file {name}, and no model of that name. See `peertui models list`.")


def _locate(member: Member, models: Sequence[library.Model]) -> library.Model | None:
    beside = str(paths.config().parent / member.model)
    return None if member.url else library.locate(member.model, models) or library.locate(beside, models)


def _agent(member: Member, model: library.Model | None, pool: Pool, progress: facts.Progress) -> Agent:
    given = member.model_dump(exclude_none=True)
    sampling = Sampling(**{field.name: given.pop(field.name) for field in fields(Sampling) if field.name in given})
    agent = Agent(given.pop("name", model.name if model else member.model), sampling=sampling, **given)
    if model is None:
        return replace(agent, identity=config.typed(member))
    template = member.template and (paths.config().parent / paths.expand(member.template)).read_text("utf-8-sig")
    agent = replace(agent, model=str(model.path), template=template, starter=facts.shape(model.path).starter)
    try:
        facts.remembered(
            model.path, f"loads {version('llama-cpp-python')} {template}", lambda: pool.ask("check", agent)
        )
    except PeertuiError as error:
        raise PeertuiError(f"Cannot use {model.path}: {error}. Choose another model.") from error
    return replace(agent, identity=facts.identity(model.path, progress))
