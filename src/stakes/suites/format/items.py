"""One row of a format file, and the bundled pack."""

from typing import Annotated, Any

from stakes import Column, Item
from stakes.kit import cells, fields, jsontext, row_error
from stakes.suites.common.files import Domain, Prompt, json_pack


class FormatTask(Item, frozen=True, kw_only=True):
    question: Prompt
    # As JSON text, which is how a prompt or a template shows it.
    schema: Annotated[str, Column("json_schema", exact=True)] = ""
    answer: Annotated[Any, Column("expected", "reference", "target", "答案", "参考答案")] = None
    domain: Domain = ""

    def identity(self) -> object:
        return self.question

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        if "instruction_id_list" in record:
            raise row_error(
                "this is IFEval, whose instructions are about prose. This suite checks only JSON"
            )
        schema = record.pop("schema", "")
        if str(schema).strip():
            record["schema"] = schema_text(schema)
        if "answer" in record:
            record["answer"] = cells.structure("answer", record["answer"])
            fields.has_choices(record["answer"])
        return record


def schema_text(cell: Any) -> str:
    schema = cells.structure("schema", cell)
    if not isinstance(schema, dict):
        raise row_error("schema: it is a list, where a JSON Schema is an object")
    # OpenAI's `response_format` would otherwise be refused, or pass for a schema that allows all.
    schema = schema.get("json_schema", schema)
    if isinstance(schema, dict) and isinstance(schema.get("schema"), dict):
        schema = schema["schema"]
    return jsontext.written(schema)


def pack(language: str) -> list[FormatTask]:
    """Notes to turn into records, about invented people."""
    packed = json_pack(__file__, language)
    domains = packed["domains"]
    return [
        FormatTask(
            id=f"{note['domain']}-{number}",
            question=f"{domains[note['domain']]['instruction']}\n\n{note['text']}",
            schema=jsontext.written(domains[note["domain"]]["schema"]),
            answer=note["answer"],
            domain=note["domain"],
        )
        for number, note in enumerate(packed["notes"], 1)
    ]
