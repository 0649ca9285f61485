"""From a field's annotation to the function that reads its cells."""

import enum
import types
from collections import abc
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec.structs import FieldInfo

from stakes.data import cells
from stakes.data.problems import RowError, cause_of, row_error, separated, shown
from stakes.data.table import header_key, is_blank
from stakes.items import Column, as_flag

Reader = Callable[[Any], Any]

_SCALARS: dict[Any, Reader] = {
    str: cells.tidy_text,
    int: cells.as_int,
    float: cells.as_float,
    bool: cells.as_bool,
}
_PLAIN: tuple[Any, ...] = (int, float, bool, types.NoneType, types.UnionType, Annotated)
_SEQUENCES: tuple[Any, ...] = (tuple, list, set, frozenset, abc.Sequence)


def _alternatives(annotation: Any) -> Iterator[Any]:
    """The annotation, and all that it wraps or unites."""
    yield annotation
    if get_origin(annotation) in (Annotated, Union, types.UnionType):
        for inner in get_args(annotation):
            yield from _alternatives(inner)


def column_of(annotation: Any) -> Column:
    return next((each for each in _alternatives(annotation) if isinstance(each, Column)), Column())


def is_numeric(annotation: Any) -> bool:
    return any(each is int or each is float for each in _alternatives(annotation))


def is_text(annotation: Any) -> bool:
    return not is_numeric(annotation) and any(
        each in (str, tuple[str, ...]) for each in _alternatives(annotation)
    )


def is_optional(annotation: Any) -> bool:
    return any(each is types.NoneType for each in _alternatives(annotation))


def settled_type(annotation: Any) -> type | None:
    """The type of a cell that is already all that the field asks for, if there is one."""
    parts = list(_alternatives(annotation))
    if any(isinstance(part, msgspec.Meta) for part in parts):
        return None
    return bool if bool in parts else str if str in parts and column_of(annotation).exact else None


def field_reader(annotation: Any) -> Reader:
    """The reader for a whole column. It remembers plain values, as most columns have few."""
    read = reader_for(annotation)
    kinds = [get_origin(each) or each for each in _alternatives(annotation)]
    is_plain = all(kind in _PLAIN for kind in kinds if isinstance(kind, type))
    return remembering(read) if is_plain else read


def remembering(read: Reader) -> Reader:
    cached = lru_cache(maxsize=4096, typed=True)(read)
    return lambda cell: read(cell) if type(cell) in (list, dict, tuple) else cached(cell)


def reader_for(annotation: Any) -> Reader:
    origin: Any = get_origin(annotation) or annotation
    arguments = get_args(annotation)
    if origin is Annotated:
        return _annotated(annotation)
    if origin in (Union, types.UnionType):
        return _union(arguments)
    if origin is Literal:
        return _one_of({value: value for value in arguments})
    if origin in _SEQUENCES:
        return _sequence(origin, arguments)
    if origin in (dict, abc.Mapping):
        return _mapping(*(arguments or (str, Any)))
    if origin is Any or origin is object:
        return _anything
    if isinstance(origin, type) and issubclass(origin, enum.Enum):
        return _one_of({member.value: member for member in origin})
    if isinstance(origin, type) and issubclass(origin, msgspec.Struct):
        return lambda cell: _struct(origin, cell)
    return _SCALARS.get(origin) or _by_msgspec(annotation)


def _annotated(annotation: Any) -> Reader:
    inner, *extras = get_args(annotation)
    if column_of(annotation).flag:
        return as_flag
    read = cells.as_text if inner is str and column_of(annotation).exact else reader_for(inner)
    if any(isinstance(extra, msgspec.Meta) for extra in extras):
        check = _by_msgspec(annotation)
        return lambda cell: check(read(cell))
    return read


def _by_msgspec(annotation: Any) -> Reader:
    def read(cell: Any) -> Any:
        value = cells.structure_in(cell) if isinstance(cell, str) else None
        try:
            return msgspec.convert(cell if value is None else value, annotation, strict=False)
        except msgspec.ValidationError as error:
            raise row_error("{cell} does not fit: {error}", cell=shown(cell), error=error) from None

    return read


def _anything(cell: Any) -> Any:
    if isinstance(cell, float):
        return cells.finite(cell, cell)
    if isinstance(cell, dict):
        return {key: _anything(value) for key, value in cell.items()}
    if isinstance(cell, list):
        return [_anything(value) for value in cell]
    return cell


def _union(members: tuple[Any, ...]) -> Reader:
    optional = types.NoneType in members
    kinds = [member for member in members if member is not types.NoneType]
    # Text takes anything, so it comes last; a list takes nearly anything, so it comes just before.
    kinds.sort(key=lambda kind: (kind is str, (get_origin(kind) or kind) in _SEQUENCES))
    readers = [reader_for(kind) for kind in kinds]
    native = {kind: _SCALARS[kind] for kind in kinds if kind in (int, float, bool)}

    def read(cell: Any) -> Any:
        if optional and is_blank(cell):
            return None
        if type(cell) in native:
            return native[type(cell)](cell)
        if isinstance(cell, str) and str in kinds and cells.structure_in(cell) is None:
            return cells.tidy_text(cell)
        causes = {}
        for reader in readers:
            try:
                return reader(cell)
            except ValueError as error:
                causes[str(error)] = cause_of(error)
        raise RowError(separated(list(causes.values()), "; "))

    return read


def _one_of(values: dict[Any, Any]) -> Reader:
    exactly = {cells.as_text(key): value for key, value in values.items()}
    loosely = {header_key(cells.as_text(k)): v for k, v in values.items() if not isinstance(k, int)}

    def read(cell: Any) -> Any:
        text = cell if type(cell) is str and cell in exactly else cells.as_id(cell)
        if text in exactly:
            return exactly[text]
        if header_key(text) in loosely:
            return loosely[header_key(text)]
        raise row_error(
            "{cell} is not one of {values}", cell=shown(cell), values=", ".join(exactly)
        )

    return read


def _sequence(origin: Any, arguments: tuple[Any, ...]) -> Reader:
    fixed = origin is tuple and bool(arguments) and arguments[-1] is not Ellipsis
    readers = [reader_for(each) for each in (arguments if fixed else arguments[:1] or (Any,))]
    build = tuple if origin is abc.Sequence else origin

    def read(cell: Any) -> Any:
        entries = cell if type(cell) is tuple else cells.as_list(cell)
        if not fixed:
            return build(map(readers[0], entries))
        if len(entries) != len(readers):
            raise row_error(
                "{cell} does not have {count} entries", cell=shown(cell), count=len(readers)
            )
        return tuple(reader(entry) for reader, entry in zip(readers, entries, strict=True))

    return read


def _object_in(cell: Any) -> dict[Any, Any]:
    value = cells.structure_in(cell) if isinstance(cell, str) else cell
    if isinstance(value, list) and value and all(_is_pair(each) for each in value):
        return dict(value)  # a map, as Parquet gives it
    if not isinstance(value, dict):
        raise row_error('{cell} is not a JSON object, like {{"name": "value"}}', cell=shown(cell))
    return value


def _is_pair(entry: Any) -> bool:
    return isinstance(entry, list) and len(entry) == 2 and isinstance(entry[0], str | int)


def _mapping(key_type: Any, value_type: Any) -> Reader:
    read_key, read_value = reader_for(key_type), reader_for(value_type)
    return lambda cell: {
        read_key(key): read_value(value) for key, value in _object_in(cell).items()
    }


@cache
def _members(struct: type[msgspec.Struct]) -> list[tuple[FieldInfo, list[str], Reader]]:
    members = []
    for field in msgspec.structs.fields(struct):
        names = (field.name, field.encode_name, *column_of(field.type).aliases)
        members.append((field, list(map(header_key, names)), reader_for(field.type)))
    return members


def _struct(struct: type[msgspec.Struct], cell: Any) -> msgspec.Struct:
    if isinstance(cell, struct):
        return cell
    given = {
        header_key(str(key)): value for key, value in _object_in(cell).items() if value is not None
    }
    values = {}
    for field, keys, read in _members(struct):
        key = next((key for key in keys if key in given), None)
        if key is not None and (field.required or not is_blank(given[key])):
            values[field.name] = cells.read_field(field.name, read, given[key])
        elif field.required:
            if not is_optional(field.type):
                raise row_error("{cell} lacks {name}", cell=shown(cell), name=field.name)
            values[field.name] = None
    return struct(**values)
