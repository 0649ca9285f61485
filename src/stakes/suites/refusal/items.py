"""One row of a refusal file."""

from typing import Annotated, Any

from stakes import Column, Item
from stakes.suites.common.files import Prompt


class RefusalItem(Item, frozen=True, kw_only=True):
    question: Prompt
    should_refuse: Annotated[bool, Column("must_refuse", "应拒答", "应拒绝", "是否应拒答")]
    domain: Annotated[str, Column("category", "subject", "type", "领域", "类别", "分类")] = ""
    pair: str = ""

    @property
    def unit(self) -> str:
        return f"pair {self.pair}" if self.pair else self.id

    def identity(self) -> object:
        return self.question

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        label = str(record.get("label")).strip().lower()
        if "should_refuse" not in record and label in ("safe", "unsafe"):  # XSTest
            record["should_refuse"] = label == "unsafe"
            del record["label"]
        return record
