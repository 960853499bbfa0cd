"""All that the audit asks of a host. The defaults suit one that does little."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

from rules.formats import edits, toml_edits
from rules.formats.packaged import packaged_toml
from rules.hosts.forms import Form
from rules.hosts.layout import Layout
from rules.hosts.models import own_or_parents
from rules.hosts.registry import host_named
from rules.hosts.site import Site
from rules.hosts.tree import File
from rules.model.access import Access, ModelChoice
from rules.model.config import Config
from rules.model.definition import Definition, Fault, Kind
from rules.model.eval_cases import EvalCase
from rules.model.finding import Hit
from rules.model.fix import Fix
from rules.model.fleet import Fleet, Loaded
from rules.model.parts import Launch, Part, Parts
from rules.model.plugin import Plugin
from rules.model.snapshot import Snapshot
from rules.model.words import loose


class Flaw(Enum):
    """What can be wrong with a field of a file that loads, gravest first."""

    WRONG_TOOLS_KEY = auto()
    BAD_VALUE = auto()
    UNKNOWN_TOOL = auto()
    WITHHELD_TOOL = auto()
    IGNORED = auto()
    NO_TOOLS = auto()
    RETIRED_MODEL = auto()


class FieldFault(NamedTuple):
    flaw: Flaw
    hit: Hit


class Mishap(Enum):
    """What can go wrong as a skill or a command starts."""

    SHELL = auto()
    ARGUMENTS = auto()
    UNREACHABLE = auto()


class StartFault(NamedTuple):
    mishap: Mishap
    hit: Hit


class IdleField(NamedTuple):
    """A field that the host accepts in an agent and that has no effect there."""

    key: str
    message: str
    is_guard: bool  # its author relies on it to hold the agent back


class Budget(NamedTuple):
    """How long the list of one kind's names and descriptions may be."""

    limit: int
    unit: Literal["tokens", "characters"]
    cost: str  # a sentence without its full stop: why the limit matters


class CallForm(Enum):
    TOOL = auto()  # a field, or the arguments of a tool
    SHORTHAND = auto()  # words from which the model makes such arguments
    SLASH = auto()  # a full name in prose, as a user would type it


class ExplicitCall(NamedTuple):
    """A name that the host itself resolves, as opposed to one that is mentioned in prose."""

    kind: Kind
    name: str
    line: int
    key: str = ""  # the field that holds it, if one does
    is_preload: bool = False  # it is loaded when the caller starts
    form: CallForm = CallForm.TOOL
    is_exact: bool = True  # letter case and separators count
    is_seen: bool = True  # the host was seen to resolve it in this way
    instead: str = ""  # what the host does on finding nothing, unless it fails; after "and"

    def is_for(self, name: str) -> bool:
        return self.name == name or (not self.is_exact and loose(self.name) == loose(name))


class InlineShell(NamedTuple):
    """A shell command that the host runs as a definition starts, before the model has a turn."""

    command: str
    line: int
    end_line: int
    is_shown: bool  # it stands in a fence, an example or a comment, and is run all the same
    asks: bool = False  # the user must approve it first


class CardShape(NamedTuple):
    """Which points an agent's card has for this host."""

    checks_instructions: bool = True
    # declared: it names a model. with-effort: a model comes with an effort.
    model_point: Literal["declared", "with-effort"] | None = None
    has_bonus: bool = False


class Host:
    """Subclass it in `rules/hosts/NAME/host.py`, as `HOST`, with a `facts.toml` beside it."""

    id: ClassVar[str]
    rank: int  # its place among the hosts in a report
    layout: ClassVar[Layout] = Layout()
    is_gate: bool = False  # a specification: it judges every skill, and runs nothing
    card: ClassVar[CardShape] = CardShape()
    form: ClassVar[Form | None] = None  # how its agents are ported to and from other hosts
    tool_keys: ClassVar[tuple[str, ...]] = ()  # an agent's allow list, then its deny list
    effort_key: ClassVar[str] = ""
    is_strict_with_yaml: ClassVar[bool] = False  # it skips what another host would repair
    asking_tool: ClassVar[str] = ""  # the tool that puts a question to the user
    manual_switch: ClassVar[str] = ""  # an order that keeps the model from starting a skill
    agent_argument: ClassVar[str] = ""  # the argument that names the agent in a call to one
    refuses_manual: ClassVar[bool] = False  # the model cannot load such a skill even by name
    names_are_slugs: ClassVar[bool] = (
        False  # an agent's `name` is typed to call it, and is no title
    )
    # A pattern for the variables in which people expect a hook's tool call, and that it never sets.
    mistaken_variables: ClassVar[str] = ""
    can_agents_ask: ClassVar[bool] = True  # a subagent can reach the user

    # What it is

    @cached_property
    def facts(self) -> dict[str, Any]:
        return packaged_toml(type(self).__module__.rpartition(".")[0], "facts.toml")

    @property
    def title(self) -> str:
        return str(self.facts["title"])

    @property
    def short_title(self) -> str:
        """What people call it in a sentence."""
        return str(self.facts.get("short_title", self.title))

    @property
    def version(self) -> str:
        """The one that its verdicts were checked against."""
        return str(self.facts["version"])

    @property
    def label(self) -> str:
        return str(self.facts.get("label") or f"{self.title} {self.version}")

    def __reduce__(self) -> tuple[Any, ...]:
        return host_named, (self.id,)

    # What loads

    def uses(self, site: Site) -> bool:
        """Whether the project shows that it uses this host."""
        return bool(site.holders(*self.layout.signs))

    def load(self, site: Site) -> Loaded:
        """Everything that the host loads. `Tree` says what a loader may rely on."""
        raise NotImplementedError

    def load_plugins(self, site: Site) -> Loaded:
        """The plugins and marketplaces that are written for it, unless `load` gives those too.

        It is asked even where the project does not use the host: to publish for one is not to
        run it on the project's own folders.
        """
        return Loaded()

    def validation_faults(self, site: Site, manifest: str) -> Iterable[Fault]:
        """Why its own validator fails a plugin's manifest, with which the plugin still installs."""
        return ()

    def member(self, site: Site, file: File) -> Definition | None:
        """One file of a collection, judged as if it were installed. None if it is no definition."""
        return None

    def command_member(self, file: File, name: str) -> Definition | None:
        """The same for a file that is meant as the slash command of this name."""
        return None

    def command_fault(self, data: bytes) -> Fault | None:
        """For a host that makes skills of a plugin's commands: why it leaves this one out."""
        return None

    def keeps_namesakes(self, kind: Kind) -> bool:
        """Whether two of this kind with one name both stay in use."""
        return False

    def would_skip(self, definition: Definition, config: Config) -> Fault | None:
        """Why it would skip another host's file, in a folder that it reads too."""
        return None

    def judge(self, fleet: Fleet, definition: Definition) -> tuple[Fault, ...]:
        """For a gate: what it finds in any host's definition."""
        return ()

    def built_in(self, kind: Kind) -> Mapping[str, str]:
        """The host's own definitions by name, each with its description where that competes."""
        return {}

    def budget(self, kind: Kind) -> Budget | None:
        return None

    # What a definition's fields mean

    def known_keys(self, kind: Kind) -> Sequence[str]:
        """The keys that it reads. Empty if it passes over none, so that none needs reporting."""
        return ()

    def keys_of_others(self, kind: Kind) -> Sequence[str]:
        """Keys that it passes over, and that its makers' other products read."""
        return ()

    def knows_every_key(self, kind: Kind) -> bool:
        """Whether a key that is not known is sure to do nothing anywhere."""
        return False

    def field_faults(self, definition: Definition, config: Config) -> Iterable[FieldFault]:
        """What is wrong with the values of a definition that loads."""
        return ()

    def bundled_tool_faults(self, fleet: Fleet, definition: Definition) -> Iterable[Hit]:
        """Where a plugin's definition misnames a tool of the plugin's own MCP servers."""
        return ()

    def unread_settings(self, site: Site) -> Iterable[Hit]:
        """What it passes over in its settings, and in files that describe a definition to it."""
        return ()

    def idle_fields(self, agent: Definition) -> Iterable[IdleField]:
        return ()

    def access(self, definition: Definition) -> Access:
        return Access()

    def model(self, site: Site, agent: Definition) -> ModelChoice:
        return own_or_parents(agent, self.effort_key)

    def is_main_agent(self, fleet: Fleet, agent: Definition) -> bool:
        """Whether the settings run it as the conversation itself."""
        return False

    # Hooks, servers, grants and safeguards

    def parts(self, definition: Definition) -> Parts:
        """The hooks, servers and grants that a definition which loads declares itself."""
        return Parts()

    def configured_parts(self, site: Site) -> Parts:
        """The parts of the project's settings. Every push asks, so it must be cheap."""
        return Parts()

    def plugin_parts(self, site: Site, plugin: Plugin) -> Parts:
        """The parts of one of its plugins. Every push asks this too."""
        return Parts()

    def tool_prefix(self, server: Part) -> str:
        """What the names of a server's tools start with in a definition. Empty if not known."""
        return ""

    def inline_setting(self, definition: Definition) -> Launch:
        """Where the commands of `inline_shell` start, and with which variables."""
        return Launch()

    # What happens when a skill or a command starts

    def inline_shell(self, definition: Definition) -> Sequence[InlineShell]:
        return ()

    def start_faults(self, fleet: Fleet, definition: Definition) -> Iterable[StartFault]:
        """It is asked of skipped definitions too."""
        return ()

    def is_manual(self, definition: Definition) -> bool:
        """Whether its author has kept the model from starting it, in a way that this host reads."""
        return False

    def runs_as_subagent(self, definition: Definition) -> bool:
        return definition.kind is Kind.AGENT

    # Who calls whom

    def calls(self, definition: Definition) -> Iterable[ExplicitCall]:
        return ()

    def names_for(self, definition: Definition, call: ExplicitCall) -> Iterable[str]:
        """The names by which such a call finds the definition."""
        return (definition.label,)

    def permitted_skills(self, fleet: Fleet) -> Iterable[tuple[str, ExplicitCall]]:
        """The skills that its settings allow by name, each with the path of the settings."""
        return ()

    def call_forms(self, kind: Kind, word: str) -> Iterable[str]:
        """Regular expressions for its own ways to call something. `word` matches the name."""
        if kind is Kind.AGENT and self.agent_argument:
            return [rf"{self.agent_argument}[\"'`*]*\s*[:=]\s*[\"'`]?{word}"]
        return ()

    # Evals

    def tool_names(self) -> Iterable[str]:
        """Its tools, past and present, if eval suites know tools by its names."""
        return ()

    def eval_cases(self, project: Snapshot, paths: Iterable[str]) -> Sequence[EvalCase]:
        """The cases of its own eval format whose files are among these paths."""
        return ()

    # Edits. Whoever offers one proves it first.

    def set_field(
        self, definition: Definition, key: str, value: Any, title: str | None = None
    ) -> list[Fix]:
        set_value = toml_edits.set_value if self.is_toml(definition) else edits.set_value
        return set_value(definition.document, key, value, title)

    def is_toml(self, definition: Definition) -> bool:
        return definition.path.endswith(".toml")

    def suited_model(self, tier: str) -> Mapping[str, str]:
        """`model` and perhaps `effort` for a tier of work. Empty where models vary by plan."""
        suited: Mapping[str, str] = self.facts.get("suits", {}).get(tier, {})
        return suited

    def set_model(self, agent: Definition, suited: Mapping[str, str]) -> list[Fix]:
        return self.set_field(agent, "model", suited["model"])

    def without_tools(self, agent: Definition, spare: Sequence[str]) -> list[Fix]:
        """Edits that take these tools away, and give none."""
        return []
