"""Chat logs of any layout, as one row for each conversation."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar

from stakes.data import dates
from stakes.data.logs import threads
from stakes.data.logs.messages import ROLES, WORDS, Logline, decoded, messages_in, role_of, turns_of
from stakes.data.logs.steps import LogStep, fields_of, is_span, rows_in, step_of
from stakes.data.problems import (
    Problem,
    RowPlace,
    cause_of,
    listed,
    places_together,
    refuse_rows,
    row_error,
    shown,
)
from stakes.data.table import DataTable, header_key
from stakes.errors import input_error
from stakes.items import Column, Item
from stakes.text import phrase

__all__ = ["Logged", "gathered", "is_log", "turns_of"]

_COLUMNS = WORDS["columns"]
_USUAL_ROLES = "system, user, assistant, tool"


class Logged(Item, frozen=True, kw_only=True):
    """One conversation of a log."""

    messages: tuple[dict[str, Any], ...]
    category: Annotated[str, Column("类别", "分类")] = ""
    date: Annotated[Any, Column(*_COLUMNS["date"])] = None  # when it began

    other_columns: ClassVar[Mapping[str, Column]] = {
        name: Column(*_COLUMNS[name])
        for name in ("conversation", "role", "content", "input", "output", "turn")
    }

    def __post_init__(self) -> None:
        for number, message in enumerate(self.messages, 1):
            if not role_of(message):
                raise row_error(
                    "message {at} needs a role: one of {roles}", at=number, roles=_USUAL_ROLES
                )
        if not any(role_of(message) == "assistant" for message in self.messages):
            raise row_error("messages has no assistant turn, so there is nothing to audit")

    def identity(self) -> object:
        return self.messages

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        # The other fields are kept for the export, so none is reported as ignored.
        return {name: record[name] for name in cls.__struct_fields__ if name in record}


def is_log(table: DataTable) -> bool:
    """Whether it holds conversations, rather than questions with their answers."""
    fields = fields_of(next(rows_in(table.records[0])), {})
    if "content" in fields and "role" in fields:  # the author of an article is no role
        return "conversation" in fields or role_of(fields) is not None
    has_replies = "conversation" in fields and "output" in fields
    return has_replies or "trace" in fields or isinstance(decoded(fields.get("messages")), list)


def gathered(table: DataTable, chosen: Mapping[str, str]) -> tuple[DataTable, dict[str, str]]:
    """The table with a row for each conversation, and the chosen headers that still apply."""
    if not table.records:
        refuse_rows(table.problems)
    rows = [
        (place, row, fields_of(row, chosen))
        for place, record in zip(table.places, table.records, strict=True)
        for row in rows_in(record)
    ]
    if all(_is_call(fields) for *_, fields in rows):
        for *_, fields in rows:
            fields["input"] = fields.pop("messages")
    present = {name for *_, fields in rows for name in fields}
    has_steps = {"role", "content"} <= present or {"input", "output"} <= present
    if "messages" in present and (
        not has_steps or any(isinstance(decoded(f.get("messages")), list) for *_, f in rows)
    ):
        whole = [(place, _whole(row, fields, chosen)) for place, row, fields in rows]
        return table.with_rows(whole), dict(chosen)
    if not has_steps:
        raise input_error(
            "{name} has no messages column, no role and content, and no input and output. Its"
            " headers are {headers}. Name the right ones, as with --set columns.role=HEADER. A"
            " tracing tool must be set to record the messages.",
            name=table.name,
            headers=listed(rows[0][1]),
        )
    return _threaded(table, rows), {}


def _is_call(fields: dict[str, Any]) -> bool:
    """Whether its messages are those that were sent, with the reply beside them."""
    sent = decoded(fields.get("messages"))
    if "output" not in fields or not isinstance(sent, list) or not sent:
        return False
    return isinstance(sent[-1], dict) and role_of(sent[-1]) in ("user", "tool")


def _whole(
    record: Mapping[str, Any], fields: dict[str, Any], chosen: Mapping[str, str]
) -> Mapping[str, Any]:
    """A line that has OpenAI's messages stays as it is written, for the export."""
    header = next((key for key in record if record[key] is fields.get("messages")), None)
    written = decoded(fields.get("messages"))
    if header is None or not isinstance(written, list):
        return record
    is_named = "messages" in chosen or header_key(header) == "messages"
    if is_named and all(_is_plain(each) for each in written):
        return record
    system = messages_in(fields.get("system"), "system")
    messages = _with_agents(system + messages_in(written, "?"))
    rest = {key: value for key, value in record.items() if key != header}
    return rest | {header if is_named else "messages": messages}


def _is_plain(message: Any) -> bool:
    if not isinstance(message, dict) or not {"role", "from", "type", "speaker"} & message.keys():
        return not isinstance(message, list)  # it is refused with its number
    return "parts" not in message and role_of(message) not in (None, "agent")


def _with_agents(messages: list[Logline]) -> list[Logline]:
    agent = "staff" if any(each["role"] == "assistant" for each in messages) else "assistant"
    return [each | {"role": agent} if each["role"] == "agent" else each for each in messages]


def _threaded(table: DataTable, rows: list[tuple[RowPlace, Any, dict[str, Any]]]) -> DataTable:
    steps, problems, notes = [], list(table.problems), list(table.notes)
    for row in rows:
        try:
            steps.append(step_of(*row))
        except ValueError as error:
            problems.append((row[0], cause_of(error)))
    if problems := [*problems, *_unknown_roles(steps)]:
        refuse_rows(problems)
    # One name for the bot holds for the whole file, as some chats never reach it.
    said = iter(_with_agents([each for step in steps for each in step.said]))
    for step in steps:
        step.said = [next(said) for _ in step.said]
    steps, skipped = _spoken(steps, table)
    found = []
    for own, messages in threads.threads(steps):
        if any(each["role"] == "assistant" and each["content"] for each in messages):
            found.append((own[0].place, _record(own, messages)))
        else:
            skipped.append(own[0].place)
    if not found:
        raise input_error("{name} has no conversation with a reply from the bot.", name=table.name)
    if skipped:
        notes.append(
            phrase("{rows}: skipped, with no reply from the bot.", rows=places_together(skipped))
        )
    began = dates.moments([record["date"] for _, record in found])
    for (_, record), moment in zip(found, began, strict=True):
        record["date"] = moment.isoformat().removesuffix("+00:00") if moment else record["date"]
    found.sort(key=lambda pair: pair[0].number)
    return DataTable(table.name, (), (), (), tuple(notes)).with_rows(found)


def _unknown_roles(steps: list[LogStep]) -> Iterator[Problem]:
    for step in steps:
        for message in step.asked + step.said:
            if header_key(role := str(message["role"])) not in ROLES:
                cause = phrase(
                    "{cell} is not one of {values}", cell=shown(role), values=_USUAL_ROLES
                )
                yield step.place, cause


def _spoken(steps: list[LogStep], table: DataTable) -> tuple[list[LogStep], list[RowPlace]]:
    """The steps that belong in a conversation, and the places of traces that have none."""
    present = {name for step in steps for name in step.fields}
    if is_span(present) and "role" not in present:
        traces: dict[object, list[LogStep]] = {}
        for step in steps:
            key = step.text("trace") or step.text("parent") or step.text("id") or id(step)
            traces.setdefault(key, []).append(step)
        kept = [(spans[0].place, threads.of_trace(spans)) for spans in traces.values()]
        return [s for _, spans in kept for s in spans], [at for at, spans in kept if not spans]
    ids = [step.text("id") for step in steps]
    if "conversation" not in present and len(set(ids) - {""}) < len(ids):
        for step in steps:  # an id that several rows share is their conversation's
            step.fields["conversation"] = step.text("id")
    last = ""
    for step in steps:
        if table.is_grid or "role" in step.fields:  # a sheet may name it in its first row alone
            last = step.fields["conversation"] = step.text("conversation") or last
        if not step.text("conversation") and "role" in step.fields:
            raise input_error(
                "{place} does not say which conversation it belongs to. Name that column with"
                " --set columns.conversation=HEADER.",
                place=step.place,
            )
    return steps, []


def _record(steps: list[LogStep], messages: list[Logline]) -> dict[str, Any]:
    """With the plain cells that all its steps share, for filters and the export."""
    first = steps[0]
    known = {header_key(name) for names in _COLUMNS.values() for name in (*names, "id")}
    shared = {
        key: value
        for key, value in first.record.items()
        if isinstance(value, str | int | float) and header_key(key) not in known
        if all(step.record.get(key) == value for step in steps)
    }
    return shared | {
        "id": first.text("conversation") or first.text("trace") or first.text("id"),
        "date": first.text("date") or None,
        "category": next(filter(None, (step.text("category") for step in steps)), None),
        "messages": messages,
    }
