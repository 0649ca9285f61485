"""The texts of glossary.toml."""

from stakes.suites.common.glossary import Glossary

_GLOSSARY = Glossary(__file__)
figure, chart, sentence = _GLOSSARY.figure, _GLOSSARY.chart, _GLOSSARY.sentence
COLUMNS = _GLOSSARY.labels("columns")
