"""Text, Markdown, HTML, Word and PDF files, read into paragraphs that know their place."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from typing import NamedTuple

from stakes.data.formats.archives import ZipReader, protected
from stakes.data.formats.encoding import decode
from stakes.data.limits import safe_text
from stakes.data.problems import RowPlace, shown
from stakes.errors import input_error
from stakes.text import Text, listed, phrase

_WEB, _MARKDOWN = (".html", ".htm", ".xhtml"), (".md", ".markdown", ".mdx")
_TEXT = (".txt", ".text", ".rst", *_WEB, *_MARKDOWN)
_ENDED = re.compile(r"[.!。！][\"'”’)）]?$|^$")
_CHINESE_END = re.compile(r"[\u3000-\u9fff\uff00-\uffef]$")
# PDF fonts often give a radical or a ligature in place of the character that it looks like.
_LOOKALIKE = re.compile(r"[\u2e80-\u2fdf\uf900-\ufb06]")
_FRONT_MATTER = re.compile(r"\A---\s*\n[\w-]+:.*?\n---\s*\n", re.DOTALL)
_UNSEEN = {"script", "style", "title", "nav", "template", "noscript", "svg", "select"}
_BLOCKS = {"p", "div", "li", "dd", "tr", "table", "pre", "section", "article", "blockquote"}
_LEVELS = {f"h{level}": level for level in range(1, 7)} | {"dt": 7, "summary": 7}
_HEADER_ROW = 300  # characters: a longer first row is that of a table that lays out the page
_STAMP = 40  # characters: a scan may bear a page number or a watermark as real text


class Paragraph(NamedTuple):
    text: str
    place: Text
    heading: str = ""  # with those above it
    columns: str = ""  # for a row of a table, its first row


def is_document(name: str) -> bool:
    return name.lower().endswith((".pdf", ".docx", *_TEXT))


def read_document(name: str, data: bytes) -> tuple[list[Paragraph], Iterable[Text]] | None:
    """The paragraphs, and notes on what was guessed or skipped. None if it may be a table."""
    lowered = name.lower()
    if data.startswith(b"%PDF") or (data and lowered.endswith(".pdf")):
        return _pdf(name, data)
    if lowered.endswith((".doc", ".rtf", ".odt", ".wps", ".pages", ".ppt", ".pptx")):
        raise input_error(
            "{name} is in a format that cannot be read. Save it as .docx or PDF.", name=name
        )
    if lowered.endswith((".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")):
        raise _scanned(name)
    if data and lowered.endswith(".docx"):
        return _Page(name).read(_word(name, data)), ()
    if data and not lowered.endswith(_TEXT):
        return None
    text, notes = decode(data, name)
    if lowered.endswith(_MARKDOWN):
        from markdown_it import MarkdownIt

        return _Page(name).read(
            MarkdownIt().enable("table").render(_FRONT_MATTER.sub("", text))
        ), notes
    if lowered.endswith(_WEB):
        return _Page(name).read(text), notes
    lines = enumerate(text.splitlines(), 1)
    return list(_joined([(line, RowPlace(name, n, "line").wording) for n, line in lines])), notes


def _word(name: str, data: bytes) -> str:
    import mammoth

    if "EncryptedPackage".encode("utf-16-le") in data:
        raise protected(name)
    archive = ZipReader(name, data)
    for member in archive.members:  # within the limit on unpacked bytes, which mammoth lacks
        archive.read(member)
    try:
        return str(mammoth.convert_to_html(io.BytesIO(data), convert_image=lambda _: []).value)
    except Exception:  # whatever its XML parser meets
        raise archive.damaged() from None


def _pdf(name: str, data: bytes) -> tuple[list[Paragraph], list[Text]]:
    import pypdfium2 as pdfium

    pages, scans = {}, []
    try:
        with pdfium.PdfDocument(data) as document:
            for number, page in enumerate(document, 1):
                text = page.get_textpage().get_text_range().replace("\ufffe", "")
                text = _LOOKALIKE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
                pictures = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
                if len(text.strip()) < _STAMP and next(pictures, None) is not None:
                    scans.append(str(number))
                elif text.strip():
                    pages[number] = text.strip().splitlines()
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise protected(name) from None
        raise input_error("{name} is damaged or was not saved to the end.", name=name) from None
    if scans and not pages:
        raise _scanned(name)
    note = phrase(
        "{name}: these pages are pictures with no text, and were not read: {pages}.",
        name=name,
        pages=listed(scans),
    )
    return list(_joined(list(_body(name, pages)))), [note] if scans else []


def _body(name: str, pages: dict[int, list[str]]) -> Iterator[tuple[str, Text]]:
    """Without running headers and footers, which would cut a sentence that turns the page."""

    def shape(line: str, number: int) -> str:
        return re.sub(rf"(?<!\d)(?:{number}|{max(pages)})(?!\d)", "#", line.strip())

    edges = {n: {shape(line, n) for line in own[:2] + own[-2:]} for n, own in pages.items()}
    counts = Counter(each for own in edges.values() for each in own if not _ENDED.search(each))
    for number, own in pages.items():
        place = phrase("{file}, page {at}", file=name, at=number)
        for at, line in enumerate(own):
            # The very first line stays, as it may be the only title or the header of a table.
            is_inside = 1 < at < len(own) - 2 or (number, at) == (min(pages), 0)
            if is_inside or counts[shape(line, number)] <= max(1, len(pages) / 2):
                yield line, place


def _scanned(name: str) -> Exception:
    return input_error(
        "{name} is a scan or a picture, with no text to read. Run OCR on it, or give the document"
        " that it was made from.",
        name=name,
    )


def _joined(lines: list[tuple[str, Text]]) -> Iterator[Paragraph]:
    """Lines up to the end of a sentence, so that a heading or a question stays with its text."""
    widest = max((len(line.encode()) for line, _ in lines), default=0)
    text, start = "", Paragraph("", "")
    for line, place in [*lines, ("", "")]:
        start = start if text.strip() else Paragraph("", place)
        is_wrapped = len(line.encode()) > max(60, 0.7 * widest)
        gap = "" if _CHINESE_END.search(line.rstrip()) else " "
        text += line.rstrip() + (gap if is_wrapped else "\n")
        if _ENDED.search(line.strip()) and text.strip():
            yield start._replace(text=_tidy(text))
            text = ""


def _tidy(text: str) -> str:
    lines = (" ".join(line.split()) for line in safe_text(text).splitlines())
    return "\n".join(filter(None, lines))


class _Page(HTMLParser):
    """What a reader sees of a web page, under its headings."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self.text = name, ""
        self.columns: str | None = None  # the table's first row, once it is read
        self.found: list[Paragraph] = []
        self.headings: dict[int, str] = {}
        self.open = Counter[str]()
        self.cells = 0  # so far in this row
        self.bare = 0  # the level of the last heading, while nothing stands under it

    def read(self, html: str) -> list[Paragraph]:
        self.feed(re.sub(r"<!\[", "<!", html))  # Python's parser fails on such marked sections
        self.close()
        self._end_paragraph()
        self._end_section(1)
        return self.found

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in ("td", "th"):
            self.text += " | " if self.cells else ""
            self.cells += 1
        elif tag == "br":
            self.text += "\n"
        self._boundary(tag)
        self.open[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        if (level := _LEVELS.get(tag)) and not self.open["table"]:
            heading, self.text = " ".join(self.text.split()), ""
            self._end_section(level)
            above = {k: each for k, each in self.headings.items() if k < level}
            self.headings, self.bare = above | {level: heading}, level
        self._boundary(tag)
        self.open[tag] = max(0, self.open[tag] - 1)

    def handle_data(self, data: str) -> None:
        if not any(self.open[tag] for tag in _UNSEEN):
            self.text += data if self.open["pre"] else re.sub(r"\s+", " ", data)

    def _boundary(self, tag: str) -> None:
        if tag not in _BLOCKS and tag not in _LEVELS:
            return
        if self.open["table"] and tag not in ("tr", "table"):
            self.text += " "  # a row stays whole
            return
        self._end_paragraph()
        self.cells = 0
        if tag == "table":
            self.columns = None

    def _end_section(self, level: int) -> None:
        """A heading with nothing under it may state a fact itself, as a numbered clause does."""
        if self.bare >= level:
            self.text = self.headings.pop(self.bare)
            self._end_paragraph()

    def _end_paragraph(self) -> None:
        text, self.text = _tidy(self.text), ""
        if not text.strip("| "):
            return
        self.bare = 0
        headings = [safe_text(each) for each in self.headings.values() if each]
        if headings:
            section = shown(headings[-1])
            place = phrase("{file}, under {name}", file=self.name, name=section)
        else:
            at = len(self.found) + 1
            place = phrase("{file}, paragraph {at}", file=self.name, at=at)
        self.found.append(Paragraph(text, place, " > ".join(headings), self.columns or ""))
        if self.open["table"] and self.columns is None:
            self.columns = text if len(text) <= _HEADER_ROW else ""
