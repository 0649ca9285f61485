"""The base of every suite's item type."""

import unicodedata
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Self

from msgspec import Struct, structs

_MARKED = (
    "true t yes y 1 1.0 x [x] v * + ! ★ ⭐ ● ○ √ ✓ ✔ ☑ ✅ must mustpass required critical wahr vrai"
    " ja oui 是 是的 对 對 真 要 需要 必须 必須 必过 必過 必须通过 必須通過"
)
_UNMARKED = (
    "false f no n 0 0.0 - -- – — —— / [] n/a na none ☐ × ✗ ✘ ❌ optional falsch faux nein non"
    " 否 不 不是 假 无 無 不要 不需要 不必 可选 可選 非必须 非必須"
)
_FLAGS = dict.fromkeys(_MARKED.split(), True) | dict.fromkeys(["", *_UNMARKED.split()], False)


def as_flag(cell: Any) -> bool:
    """A cell of a column in which people tick some rows: the letter x is a tick, a cross is not."""
    written = unicodedata.normalize("NFKC", str(cell)).casefold()
    flag = _FLAGS.get("".join(written.replace("\ufe0f", "").replace("_", "").split()).rstrip(".。"))
    if flag is None:
        raise ValueError(f"{str(cell)[:40]!r} is neither yes nor no. Write yes, or leave it blank")
    return flag


class Column:
    """Other headers for a field: `question: Annotated[str, Column("input", "问题")]`.

    One line of text loses the spaces around it, unless `exact`, which also keeps a blank cell
    as empty text. `numbers` marks text that may be a number, so that 1,5 can be read as 1.5.
    `flag` marks a yes or no that people may tick, with an x or a star.
    """

    def __init__(
        self, *aliases: str, exact: bool = False, numbers: bool = False, flag: bool = False
    ) -> None:
        self.aliases = aliases
        self.exact = exact
        self.numbers = numbers
        self.flag = flag


class Item(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One row of a data file. Each field is a column; a field with a default is optional.

    Raise ValueError in `__post_init__` to refuse a row: its message is shown with the row.
    """

    # Derived from `identity()` where the file gives none.
    id: Annotated[str, Column("task_id", "编号")] = ""
    # A wrong answer here fails any gate.
    must_pass: Annotated[
        bool,
        Column("必须通过", "必須通過", "是否必须通过", "必过", "必过题", "必须答对", flag=True),
    ] = False

    # Columns that are no field, by the name under which `reshape` receives and removes them.
    other_columns: ClassVar[Mapping[str, Column]] = {}

    # Fields that options fill in. Two runs that differ only in these still share the item.
    incidental: ClassVar[tuple[str, ...]] = ()

    @property
    def unit(self) -> str:
        """The sampling unit. Items made from one template share it, and so count once."""
        return self.id

    def identity(self) -> object:
        """What a derived id depends on: an edit to anything else leaves the id as it was."""
        return self.unmarked()

    def unmarked(self) -> Self:
        """As it is hashed: marking an item `must_pass` does not make it another item."""
        return structs.replace(self, must_pass=False) if self.must_pass is True else self

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        """Rearrange a row before it is typed, as when columns A, B, … become one list.

        Known headers arrive under their field's name, others as written, and blank cells are
        absent. Keys that are left over and are no field are reported as ignored.
        """
        return record


def count_must_pass(items: Iterable[Item]) -> int:
    return sum(getattr(item, "must_pass", False) is True for item in items)
