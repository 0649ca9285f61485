"""The texts of glossary.toml, and what a label is called on the page and in a sheet."""

from stakes.outcomes import OUTCOMES
from stakes.suites.common.glossary import Glossary
from stakes.text import Text

_GLOSSARY = Glossary(__file__)
sentence, REFERENCES = _GLOSSARY.sentence, _GLOSSARY.labels("references")


def name_of(label: str) -> Text:
    name = OUTCOMES.get(label) or _GLOSSARY.word(label)
    return name.replace("_", " ") if isinstance(name, str) else name
