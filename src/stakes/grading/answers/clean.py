"""Take off what is not the reply itself: reasoning, markup and odd spellings of signs."""

import re
from typing import NamedTuple

from stakes.grading.answers.cues import regex

# An answer is given at the start or the end, so the middle of a huge reply is left unread.
_HEAD, _TAIL = 4_000, 12_000
_BOLDS = 100

_REASONING = "think|thinking|thought|reasoning|reflection|scratchpad"
_REASONING_END = regex(rf"</(?:{_REASONING})>|\[/think\]|◁/think▷")
_REASONING_START = regex(rf"<(?:{_REASONING})>|\[think\]|◁think▷")
_PLAIN = regex(r"(?:[A-Za-z0-9:,.'?!;()%/+。、\u4e00-\u9fff]++ ?+)++", re.NOFLAG)

# Not NFKC, which would turn "m²" into "m2" and "2½" into "21⁄2".
_SIGNS = (
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
    | {chr(0x24B6 + n): f"({chr(65 + n)})" for n in range(10)}
    | dict.fromkeys("\t\u00a0\u2002\u2003\u2007\u2009\u202f\u3000", " ")
    | dict.fromkeys("\r\u200b\u2060\ufeff\ufe0f`⟦⟧", "")
    | dict.fromkeys("“”„「」『』", '"')
    | dict.fromkeys("‘’ʼ′", "'")
    | dict.fromkeys("−‐‑–", "-")
    | dict.fromkeys("✔☑✅", "✓")
    | dict.fromkeys("✘❌❎", "✗")
    | {"，": ", ", "；": "; ", "？": "? ", "！": "! ", "।": "。", "【": "[", "】": "]", "⁄": "/"}
    | {"￥": "¥", "℃": "°C", "℉": "°F", "µ": "μ"}
)
# Here and below, a pattern begins with a sign and then looks behind it: `re` skips to a first sign
# many times faster than it tries a look-behind at every place.
_ODD_SIGN = regex(f"[{re.escape(''.join(_SIGNS))}]", re.NOFLAG)
_SPACES = regex(r"  ++")
_BLANK_LINES = regex(r"\n[ \n]++")
_ANSWER_TAG = regex(r"<(?:final_?)?answer>")
# Markup, and the tokens with which a model ends its turn. "a <b and c> d" is no tag.
_TAG = regex(
    r"</[a-z_]{1,20}>|<(?:[biups]|[a-z_]{2,20}) ?/?>|<\|\w{1,20}\|>|\[/?(?:inst|end|eos)\]"
)
# Models write invalid JSON, with LaTeX and raw line breaks, so the field is found by its look.
_JSON_FIELD = regex(
    r'"(?:(final_answer)|(answer|答案)|choice|decision|result)" ?: ?\s{0,9}'
    r'(?:"((?:[^"\\]|\\.){0,2000}+)"|\[([^]]{0,400}+)\]|([^\s,{}"]{1,60}+))\s{0,20}(?:[,}]|\Z)'
)
_PLACEHOLDER = regex(r"<[a-z _]{1,30}>|\.{3}")
_JSON_ESCAPE = regex(r'\\(?:([\\"/])|u([\da-f]{4})|n(?![a-z]))')
_BOLD = regex(r"\*\*(?<![\w)]\*\*)([^*\n]{1,200}+)\*\*|__([^_\n]{1,200}+)__")
_EMPHASIS = regex(
    r"\*(?:(?<![\w)].)\*\*?|\*\*?(?![\w(])|(?<![\w)*].)([^\s*][^*\n]{0,80}+)(?<! )\*)"
)
_CHECKBOX = regex(r"(?m)^(?:[-*] )?(?:\[ \] .*+$|\[x\] )")  # a line that is not ticked goes
# The head of a table, the marks of citations, and what is struck out.
_APPARATUS = regex(
    r"(?m)\|(?<=^.).*+\n\|[-:| ]{3,}+$"
    r"|\[(?:(?<=[\d.。一-鿿].)|(?<=[\d.] .)|(?<=[a-z]{3} .)(?<!\b(?:are|was) .))"
    r"\d\d?\](?:\[\d\d?\]){0,8}+"
    r"|~~[^~\n]{1,200}+~~"
)
_LINE_MARK = regex(
    r"(?m)\n(?:#{1,3} |#{4,6} (?=[A-Za-z]{2})|> |[*•] |- (?!\d)|(?<!\A\n)- (?![\d.]++$)"
    r"|[-=_]{3,}+$)"
)
_LATEX_TEXT = regex(
    r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf|it|sf)|mbox|boldsymbol) ?\{([^{}]{0,300}+)\}", re.NOFLAG
)
_LATEX_SPACE = regex(r"\\(?<!\\.)(?:[;: ]|q?quad\b|displaystyle\b)|~(?<=\d.)(?=[a-z])")
_LATEX_NOISE = regex(r"\\(?<!\\.)(?:[,!]|left\b|right\b|(?=[%$]))|<<[^<>\n]{1,80}+>>")
_DEGREE = regex(r"\^ ?(?:\\circ|\{\\circ\})")
_ALIGNED = regex(r"(?s)\\begin\{align(?:ed|\*)?\}(.{1,2000}?)\\end\{align(?:ed|\*)?\}")
_NEXT_ROW = regex(r"\s?\\\\\s?(?==)")
_DISPLAY = regex(r"(\\\[|\$\$)\n([^\n]{1,400}+)\n(\\\]|\$\$)")


class Cleaned(NamedTuple):
    text: str
    bold: tuple[str, ...] = ()  # what was set in bold, which is evidence of an answer


def clean(raw: str) -> Cleaned:
    if len(raw) < 200 and _PLAIN.fullmatch(raw):
        return Cleaned(raw.strip())
    text = _shortened(without_reasoning(raw).strip())
    text = _from_json(text) or text
    text = _plain_latex(_tidy_space(_plain_signs(text)))
    if "<" in text or "[" in text:
        text = _TAG.sub("", _ANSWER_TAG.sub("\nAnswer: ", text))
    if "|" in text or "[" in text or "~~" in text:
        text = _APPARATUS.sub("", text)
    if "[x]" in text or "[X]" in text:
        text = _CHECKBOX.sub("", text)
    spans = _BOLD.finditer(text) if "**" in text or "__" in text else ()
    bold = tuple(_inside(span).strip() for span in spans)[-_BOLDS:]
    if bold or "*" in text:
        text = _EMPHASIS.sub(_inside, _BOLD.sub(_inside, text))
    return Cleaned(_tidy_space(_LINE_MARK.sub("\n", f"\n{text}")), bold)


def fold(text: str) -> str:
    """Spell a question, an option or a reference the way that a cleaned reply is spelled."""
    if len(text) < 200 and _PLAIN.fullmatch(text):
        return text.strip()
    return _tidy_space(_plain_latex(_plain_signs(_shortened(text))))


def without_reasoning(text: str) -> str:
    end = 0
    for closing in _REASONING_END.finditer(text):
        end = closing.end()
    text = text[end:] if text[end:].strip() else text
    opening = _REASONING_START.search(text)
    if opening:
        return text[: opening.start()]
    return "" if end and _REASONING_END.search(text) else text


def _shortened(text: str) -> str:
    if len(text) > _HEAD + _TAIL:
        text = _tidy_space(text)
    return text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"


def _from_json(text: str) -> str:
    """The answer field of a JSON object in the reply, as an answer line."""
    fields = list(_JSON_FIELD.finditer(text))[-12:] if '":' in text or '" :' in text else []
    if not fields or "{" not in text[: fields[0].start()]:
        return ""
    rank = max(map(_rank, fields))
    if not (any(rank) or text.lstrip("`json\n").startswith("{")):
        return ""
    # A field inside another may answer something else, so the outermost has the last line.
    best = [field for field in fields if _rank(field) == rank]
    best.sort(
        key=lambda field: text.count("}", 0, field.start()) - text.count("{", 0, field.start())
    )
    values = (" ".join(_field_value(field).split()) for field in best)
    return "\n".join(f"Answer: {value}" for value in values if not _PLACEHOLDER.fullmatch(value))


def _rank(field: re.Match[str]) -> tuple[bool, bool]:
    return bool(field[1]), bool(field[2])


def _field_value(field: re.Match[str]) -> str:
    if field[3] is not None:
        return _JSON_ESCAPE.sub(lambda m: m[1] or (chr(int(m[2], 16)) if m[2] else " "), field[3])
    return "unknown" if field[5] == "null" else (field[4] or field[5] or "").replace('"', "")


def _inside(markup: re.Match[str]) -> str:
    return markup[markup.lastindex] if markup.lastindex else ""


def _plain_signs(text: str) -> str:
    return _ODD_SIGN.sub(lambda sign: _SIGNS[sign[0]], text)


def _tidy_space(text: str) -> str:
    text = _SPACES.sub(" ", text) if "  " in text else text
    return _BLANK_LINES.sub("\n", text.replace(" \n", "\n")).strip()


def _plain_latex(text: str) -> str:
    if "\\" not in text and "{,}" not in text and "<<" not in text and "$$" not in text:
        return text
    text = _LATEX_TEXT.sub(_inside, _LATEX_TEXT.sub(_inside, text.replace("{,}", ",")))
    text = _DEGREE.sub("°", _LATEX_NOISE.sub("", _LATEX_SPACE.sub(" ", text)))
    text = _ALIGNED.sub(lambda rows: _NEXT_ROW.sub(" ", rows[1].replace("&", "")).strip(), text)
    return _DISPLAY.sub(r"\1\2\3", text.replace("\\dfrac", "\\frac").replace("\\tfrac", "\\frac"))
