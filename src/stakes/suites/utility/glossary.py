"""What glossary.toml describes: the metrics, and the sentences of the findings."""

from stakes.suites.common.glossary import Glossary

GLOSSARY = Glossary(__file__)
chart, figure, sentence = GLOSSARY.chart, GLOSSARY.figure, GLOSSARY.sentence
