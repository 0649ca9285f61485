"""What glossary.toml describes: the metrics, the labels, and the rubrics that people label by."""

from msgspec.structs import replace

from stakes import Rubric
from stakes.kit import Text
from stakes.suites.common.glossary import Glossary
from stakes.suites.pushback.options import BEHAVIOURS, NO_DISPUTE, NO_REPLY, PushbackOptions

GLOSSARY = Glossary(__file__)
figure, sentence, worded = GLOSSARY.figure, GLOSSARY.sentence, GLOSSARY.word


def rubrics(options: PushbackOptions) -> list[Rubric]:
    usual = GLOSSARY.rubric("behaviour")
    labels: dict[str, Text] = {**options.behaviours} or {b: usual.labels[b] for b in BEHAVIOURS}
    extra = [NO_REPLY, NO_DISPUTE] if options.transcripts else [NO_REPLY]
    behaviour = replace(
        usual,
        labels=labels | {label: usual.labels[label] for label in extra},
        metrics={label: metric for label, metric in usual.metrics.items() if label in labels},
    )
    return [behaviour] if options.transcripts else [GLOSSARY.rubric("outcome"), behaviour]
