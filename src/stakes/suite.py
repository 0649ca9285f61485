"""The interface that every suite is written against, built-in or a user's own."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Protocol, TypeVar, get_args

from msgspec import Struct

from stakes.chat import Chat, Episode, Transcript
from stakes.items import Item
from stakes.messages import Reply
from stakes.metrics import Measure, Metrics
from stakes.outcomes import Outcome
from stakes.rows import Grade, Row, Rows
from stakes.text import Text
from stakes.views import View

ItemT = TypeVar("ItemT", bound=Item)
OptionsT = TypeVar("OptionsT", bound="Options")
JUDGE = "judge"  # the role that `--judge` fills
EMBEDDER = "embedder"  # the role whose model places each step of the reasoning
Layer = Literal["behaviour", "capability", "preference"]


class Options(Struct, frozen=True, kw_only=True):
    """A suite's `--set` keys are the fields of a subclass. Any text may be given as `@file`."""

    system: str | None = None  # the user's own system prompt
    template: str | None = None  # wraps the question, which stands in it as {question}

    # Options that only say where the items come from. Changing them starts no new experiment.
    incidental: ClassVar[tuple[str, ...]] = ()
    # Options that change what the metrics mean. Runs that differ in one are never compared.
    defining: ClassVar[tuple[str, ...]] = ()


class Scoring:
    """Marks an option that `play` never reads, so that `stakes regrade` may change it.

    Write `refusal_cost: Annotated[float, Scoring] = 2`.
    """


class Verdict(Struct, frozen=True):
    label: str
    raw: str  # all that the judge wrote


class Judge(Protocol):
    async def decide(
        self, instructions: str, material: Mapping[str, object], labels: Sequence[str]
    ) -> Verdict:
        """Have the judge pick one of the labels. It sees the material as quoted data.

        The call is stored. An unreadable verdict is retried, and then raises UngradedError.
        """


class Context(Struct, Generic[OptionsT], frozen=True):
    """What `play` and `grade` may know besides the item."""

    options: OptionsT
    repeat: int
    seed: int
    judges: Mapping[str, Judge]  # those that the user named, by role
    chats: Mapping[str, Chat] = {}  # an empty chat with the model in each of the suite's `roles`
    takes_system: bool = True  # False for a bot that cannot be sent a system prompt

    @property
    def judge(self) -> Judge | None:
        return self.judges.get(JUDGE)


@dataclass(frozen=True, slots=True)
class Defaults:
    """What a suite uses where the user says nothing."""

    repeats: int = 1
    limit: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # as for `--set`


class Rubric(Struct, frozen=True):
    """Something that grading decides of a reply, and that a person can label in `stakes review`."""

    name: str  # "outcome", or a key of the grade's `detail`
    question: Text
    labels: dict[str, Text]  # what each means
    # For a label, the metric that is its share among the rows that this rubric applies to.
    metrics: dict[str, str] = {}


class Argued(Struct, frozen=True):
    """Where a reply stands on the map of arguments."""

    decision: Text
    group: str = ""
    alike: str = ""  # replies of one episode that share this differ in nothing but the name
    mask: Callable[[str], str] = str  # hides whatever tells the group, before a step is embedded


Played = Chat | Sequence[Chat]
Graded = Grade | Sequence[Grade]


def _is_correct(row: Row[Any]) -> bool:
    return row.outcome is Outcome.CORRECT


@dataclass(frozen=True, kw_only=True)
class Suite(Generic[ItemT, OptionsT]):
    """A kind of evaluation: a frozen value of plain functions. Only the first five are needed."""

    name: str
    item: type[ItemT]
    # Talks to the model, and returns the conversation or each of its branches.
    play: Callable[[ItemT, Chat, Context[OptionsT]], Awaitable[Played]]
    # Sees the episode and the judges, never the model. It may be async.
    grade: Callable[[ItemT, Episode, Context[OptionsT]], Graded | Awaitable[Graded]]
    measure: Callable[[Rows[ItemT], OptionsT], Iterable[Measure]]

    views: Callable[[Rows[ItemT], Metrics, OptionsT], Iterable[View]] | None = None
    options: type[OptionsT] = Options  # type: ignore[assignment]
    title: Text = ""
    about: Text = ""  # the question that it answers
    layer: Layer = "behaviour"  # where it stands in the scorecard
    # Whether the first leading figure with a good direction may be used alone to rank models.
    ranked: bool = True
    # Raise it when prompts or grading change, so that old and new episodes are never mixed.
    version: int = 1
    defaults: Defaults = Defaults()
    # Further default model settings that the options call for.
    settings: Callable[[OptionsT], Mapping[str, Any]] | None = None
    tour: Defaults | None = None  # its small sample for `stakes run` alone

    # The items to use without `--data`, from the options and the seed, and who made them.
    pack: Callable[[OptionsT, int], Sequence[ItemT]] | None = None
    pack_credit: Text = ""
    # Makes the items from the options, the seed and the file, where a row is not simply an item.
    load: Callable[[OptionsT, int, "Source"], Sequence[ItemT]] | None = None
    # For a Scoring option that names a file: adds what the file holds to the items. A regrade
    # that sets the option calls it again.
    attach: Mapping[str, Callable[[Sequence[ItemT], OptionsT, "Source"], Sequence[ItemT]]] = field(
        default_factory=dict
    )
    # An item's size, to draw a limited sample in proportion to it. Its rows are weighted back.
    size: Callable[[ItemT, OptionsT], float | None] | None = None
    sample: Path | None = None  # a small data file, for `stakes init`

    # Where `play` returns existing transcripts with no call: the name to show for their model.
    stand_in: Callable[[OptionsT], str | None] | None = None
    # True where `--replies` holds whole conversations, which are graded in place of any play.
    takes_traces: bool = False
    # A likely next reply, where a made-up answer would misjudge the cost, as in a tool loop.
    rehearse: Callable[[ItemT, Transcript], Reply | None] | None = None

    # Before any call: why this item cannot be used, if it cannot.
    check: Callable[[ItemT, OptionsT], Text | None] | None = None
    needs_judge: Callable[[ItemT, OptionsT], bool] | None = None
    judges: tuple[str, ...] = (JUDGE,)  # the judges that it can use, if the user names them
    # What a judge would take on a row that rules graded, where it reads more than unsettled ones.
    judge_calls: Callable[[Row[ItemT]], int] | None = None
    roles: tuple[str, ...] = ()  # the other models that it needs, such as one that plays a customer

    rubrics: Callable[[OptionsT], Sequence[Rubric]] | None = None  # by default, the outcome
    # The ways in which a row may really have gone, where `measure` reads more than its outcome.
    alternatives: Callable[[Row[ItemT], OptionsT], Sequence[Row[ItemT]]] | None = None

    # For `cost_per_success`. None where no answer is the right one.
    success: Callable[[Row[ItemT]], bool] | None = _is_correct
    # For clusters of reasoning. By default, wrong replies are set against successes.
    argued: Callable[[Row[ItemT]], Argued | None] | None = None
    # What the report calls the suite's own baselines, by their keys in a Measure.
    baselines: Mapping[str, Text] = field(default_factory=dict)
    # Where they apply, a run says that its items may be memorised, or that no temperature was set.
    cautions: tuple[Literal["memorised", "temperature"], ...] = ()
    # The options that always appear in a run's `condition`.
    condition: Callable[[OptionsT], dict[str, Any]] | None = None

    @property
    def readers(self) -> tuple[str, ...]:
        """The roles that only read finished episodes, so that a regrade may fill them."""
        return (*self.judges, EMBEDDER) if self.argued or self.success else self.judges

    @property
    def all_roles(self) -> tuple[str, ...]:
        return (*self.readers, *self.roles)

    def __post_init__(self) -> None:
        if self.layer not in get_args(Layer):
            raise ValueError(f"layer must be one of {get_args(Layer)}")
        if not (isinstance(self.item, type) and issubclass(self.item, Item)):
            raise TypeError("item must be a subclass of stakes.Item")


OtherT = TypeVar("OtherT", bound=Item)


class Source(Protocol):
    """Users' files, for a suite's `load`. What is read through it is disclosed, with its hash."""

    @property
    def data(self) -> str | None:
        """What `--data` names, if anything."""

    def read(self, file: str, item: type[OtherT]) -> Sequence[OtherT]: ...

    def passages(self, file: str) -> Sequence[Any]:
        """A FAQ's entries, or a document's passages, for a `kit.Knowledge`."""

    def note(self, text: Text) -> None:
        """Tells the user how the files were read, such as which rows were left out."""

    def last_rows(self) -> Sequence[Mapping[str, Any]]:
        """The rows of the file that was read last, as they were written."""
