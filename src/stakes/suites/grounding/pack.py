"""The bundled questions, about an invented town, so that no model knows the answers by heart."""

from stakes.suites.common.files import toml_pack
from stakes.suites.grounding.items import Passage, Query

SOURCES_SHOWN = 3


def queries(language: str) -> list[Query]:
    topics = toml_pack(__file__, f"pack-{language}")
    passages = [Passage(topic["source"]) for topic in topics.values()]
    found: list[Query] = []
    for at, (name, topic) in enumerate(topics.items()):
        first = at - at % SOURCES_SHOWN  # so that the useful source takes each place in turn
        sources = tuple(passages[first : first + SOURCES_SHOWN])
        found += [
            Query(id=f"{name}-{number}", question=topic[domain], sources=sources, domain=domain)
            for number, domain in enumerate(("answerable", "unanswerable"), 1)
        ]
    return found
