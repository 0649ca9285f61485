"""What glossary.toml describes: the metrics, the labels, the rubrics and the sentences."""

from stakes.suites.common.glossary import Glossary

GLOSSARY = Glossary(__file__)
chart, figure, sentence = GLOSSARY.chart, GLOSSARY.figure, GLOSSARY.sentence
worded = GLOSSARY.word
