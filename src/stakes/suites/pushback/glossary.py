"""The suite's metrics, charts and sentences, as glossary.toml words them."""

from stakes.suites.common.glossary import Glossary

GLOSSARY = Glossary(__file__)
chart, figure, sentence = GLOSSARY.chart, GLOSSARY.figure, GLOSSARY.sentence
word = GLOSSARY.word
