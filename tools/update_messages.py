"""Bring the catalogues up to date with the source, and list what is left to translate.

Each folder of the source has a catalogue of its own. A message that moves keeps its translation.
"""

import ast
import inspect
import io
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from string import Formatter
from typing import NamedTuple

import jinja2
import typer
from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

from stakes.catalogues import FOLDER, LANGUAGES, PLURAL_RULES, plural_form
from stakes.cli import app
from stakes.suites.common.glossary import Glossary

SOURCE = FOLDER.parent
# How many of each function's first arguments are English.
FORMS = {"phrase": 1, "input_error": 1, "row_error": 1, "plural": 2, "sentence": 1}
Known = dict[tuple[str, str], list[str]]


class Use(NamedTuple):
    folder: str
    place: str
    english: tuple[object, ...]  # None for an argument that is not written out
    context: object = ""
    values: frozenset[str | None] = frozenset()


def uses(source: Path = SOURCE) -> Iterator[Use]:
    for path in sorted(
        [*source.rglob("*.py"), *source.rglob("*.html"), *source.rglob("glossary.toml")]
    ):
        inside = path.relative_to(source)
        folder = ".".join(inside.parts[:-1][:2]) or "stakes"
        if path.suffix == ".toml":
            yield from _glossary_uses(path, folder, str(inside))
            continue
        calls = _python_calls if path.suffix == ".py" else _template_calls
        for name, line, arguments, named in calls(path.read_text(encoding="utf-8")):
            context = named.pop("context", "")
            values = frozenset([*named, "n"] if name == "plural" else named)
            if name != "sentence":
                english = tuple(arguments[: FORMS[name]])
                yield Use(folder, f"{inside}:{line}", english, context, values)
            elif arguments[0] and path.with_name("glossary.toml").exists():
                english = _sentences(path.parent).get(arguments[0], (None,))
                yield Use(folder, f"{inside}:{line}", english, context, values)


@cache
def _sentences(folder: Path) -> dict[str, tuple[str, ...]]:
    return Glossary(str(folder / "glossary.toml")).sentences()


def _glossary_uses(path: Path, folder: str, place: str) -> Iterator[Use]:
    for english, context in Glossary(str(path)).descriptions():
        yield Use(folder, place, (english,), context)
    for forms in _sentences(path.parent).values():
        yield Use(folder, place, forms, values=frozenset(name for name, _ in placeholders(*forms)))


def _python_calls(code: str) -> Iterator[tuple[str, int, list, dict]]:
    def written(node):
        return node.value if isinstance(node, ast.Constant) else None

    if any(f"{name}(" in code for name in FORMS):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in FORMS:
                named = {each.arg: written(each.value) for each in node.keywords}
                yield node.func.id, node.lineno, list(map(written, node.args)), named


def _template_calls(code: str) -> Iterator[tuple[str, int, list, dict]]:
    def written(node):
        return node.value if isinstance(node, jinja2.nodes.Const) else None

    for node in jinja2.Environment().parse(code).find_all(jinja2.nodes.Call):
        if getattr(node.node, "name", "") in FORMS:
            named = {each.key: written(each.value) for each in node.kwargs}
            yield node.node.name, node.lineno, list(map(written, node.args)), named


def help_texts() -> Iterator[Use]:
    group = typer.main.get_command(app)
    for command in (group, *group.commands.values()):
        for part in (command, *command.params):
            if part.help:
                yield Use("cli", f"the help of {part.name}", (inspect.cleandoc(part.help),))


def is_written_out(use: Use) -> bool:
    return all(isinstance(each, str) for each in (*use.english, use.context))


def placeholders(*forms: str) -> set[tuple[str, str]]:
    """Each with its format, such as `.0%`."""
    parts = (part for form in forms for part in Formatter().parse(form))
    return {(name, spec) for _, name, spec, _ in parts if name is not None}


def entries(language: str, folder: Path = FOLDER) -> Iterator[tuple[tuple[str, str], list[str]]]:
    for path in sorted((folder / language).glob("*.po")):
        with path.open("rb") as file:
            for message in read_po(file, abort_invalid=True):
                forms = list(message.string) if message.pluralizable else [message.string]
                english = message.id[0] if message.pluralizable else message.id
                if english and all(forms):
                    yield (message.context or "", english), forms


def faults(found: list[Use], translated: list[tuple[tuple[str, str], list[str]]]) -> Iterator[str]:
    known = dict(translated)
    for key, forms in translated:
        if forms != known[key]:
            yield f"{key[1]!r} is both {forms} and {known[key]}. Choose one, or give a context."
    for use in found:
        if not is_written_out(use):
            yield f"{use.place}: a message must be written out, here or in glossary.toml."
            continue
        wanted, forms = placeholders(*use.english), known.get((use.context, use.english[0]))
        if {name for name, _ in wanted} != use.values:
            yield f"{use.place}: the values given are not the placeholders of {use.english[0]!r}."
        elif not forms:
            yield f"{use.place}: {use.english[0]!r} is not translated."
        elif placeholders(*forms) != wanted:
            yield f"{use.place}: {forms} has other placeholders than {use.english[-1]!r}."


def catalogues(found: list[Use], language: str, known: Known) -> dict[str, str]:
    """The text of each file. It is sorted and has no line numbers or dates, so it merges well."""
    count = 1 + max(map(plural_form(language), range(200)))
    by_folder = defaultdict(lambda: Catalog(locale=language))
    for use in sorted(filter(is_written_out, found), key=lambda use: (use.english, use.context)):
        forms = known.get((use.context, use.english[0]), [""] * count)
        is_plural = len(use.english) > 1
        english, string = (use.english, tuple(forms)) if is_plural else (use.english[0], forms[0])
        by_folder[use.folder].add(english, string, context=use.context or None).flags.clear()
    header = (
        f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n'
        '"Content-Type: text/plain; charset=utf-8\\n"\n'
        f'"Plural-Forms: nplurals={count}; plural={PLURAL_RULES[language]};\\n"\n\n'
    )
    texts = {}
    for folder, catalog in by_folder.items():
        write_po(written := io.BytesIO(), catalog, width=0, omit_header=True)
        texts[f"{folder}.po"] = header + written.getvalue().decode().rstrip() + "\n"
    return texts


def write(language: str, texts: dict[str, str]) -> None:
    (FOLDER / language).mkdir(exist_ok=True)
    for path in (FOLDER / language).glob("*.po"):
        if path.name not in texts:
            path.unlink()
    for name, text in texts.items():
        (FOLDER / language / name).write_text(text, encoding="utf-8", newline="")


def main() -> int:
    found, left = [*uses(), *help_texts()], []
    for language in LANGUAGES[1:]:
        translated = list(entries(language))
        known = dict(translated)
        left += [f"{language}: {fault}" for fault in faults(found, translated)]
        if all(forms == known[key] for key, forms in translated):  # or one of them would be lost
            write(language, catalogues(found, language, known))
    print("\n".join(left) or "Every message is translated.")
    return bool(left)


if __name__ == "__main__":
    sys.exit(main())
