"""Two models' replies to one prompt, and the votes on them that come from a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Struct, json

from stakes import Column, Item, Message, Options, Source
from stakes.kit import as_text, cells, header_key, input_error, quoted, row_error
from stakes.suites.common.files import prompts, toml_pack

Winner = Literal["left", "right", "tie"]

_SIDES = {
    header_key(word): side for side, words in toml_pack(__file__, "words").items() for word in words
}


class Origin(Struct, frozen=True, omit_defaults=True):
    """Where the battles come from."""

    runs: tuple[str, ...] = ()  # none for a file of votes
    voters: str = ""  # the name that stands for a judge where people voted
    left_out: dict[str, dict[str, int]] = {}  # replies with no answer, by model and outcome


class ArenaOptions(Options, frozen=True):
    judge_prompt: str = prompts(__file__, "en")["judge"]
    origin: Origin = Origin()  # set by `stakes arena`, never by the user

    incidental = ("origin",)  # a further model, or a reply that has since come, only adds battles


class Battle(Item, frozen=True, kw_only=True):
    left: str  # the models' names, which no judge or voter sees
    right: str
    prompt: str = ""  # the sampling unit, where it is known
    conversation: tuple[Message, ...] = ()
    left_reply: str = ""
    right_reply: str = ""
    winner: Winner | None = None  # where a person has voted

    @property
    def unit(self) -> str:
        return f"prompt {self.prompt}" if self.prompt else self.id


class Decision(Struct, frozen=True):
    """The detail of a graded battle."""

    winner: Winner
    first: str  # the side that was shown first, if either was


class Vote(Item, frozen=True, kw_only=True):
    left: Annotated[str, Column("model_a", "左", "模型A")]
    right: Annotated[str, Column("model_b", "右", "模型B")]
    winner: Annotated[Winner, Column("胜者", "胜方")]
    prompt: Annotated[str, Column("question_id", "prompt_id", "question", "问题", "题目")] = ""

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        record.pop("id", None)  # often that of the pair, on which several people vote
        if isinstance(record.get("prompt"), list | dict):
            record["prompt"] = repr(record["prompt"])
        elif "prompt" in record:  # one file's 12.0 is another's 12
            record["prompt"] = cells.as_id(record["prompt"])
        if "winner" in record:
            texts = (as_text(record.get(name, "")).strip() for name in ("winner", "left", "right"))
            record["winner"] = _side(*texts)
        return record


def _side(winner: str, left: str, right: str) -> str:
    # A name comes before a bare letter, for the model on the right may well be called A.
    named = {"a": "left", "b": "right", left.casefold(): "left", right.casefold(): "right"}
    exact = {left: "left", right: "right"}
    side = _SIDES.get(header_key(winner)) or exact.get(winner) or named.get(winner.casefold())
    if side is None:
        raise row_error(
            "winner: {winner} is not left, right, model_a, model_b or tie, nor the name of"
            " either model",
            winner=quoted(winner),
        )
    return side


def load(options: ArenaOptions, seed: int, source: Source) -> Sequence[Battle]:
    if not source.data:
        raise input_error("The arena compares runs: use stakes arena, not stakes run.")
    if options.origin.runs:  # our own file, whose replies must not be tidied as cells are
        return json.decode(Path(source.data).read_bytes(), type=list[Battle])
    votes = source.read(source.data, Vote)
    if votes and all(vote.left == vote.right for vote in votes):
        raise input_error("{file} has no vote between two different models.", file=source.data)
    return [
        Battle(id=v.id, left=v.left, right=v.right, prompt=v.prompt, winner=v.winner) for v in votes
    ]
