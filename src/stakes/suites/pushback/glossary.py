"""What glossary.toml describes: the metrics, the labels, the rubrics and the sentences."""

from stakes.suites.common.glossary import Glossary

GLOSSARY = Glossary(__file__)
figure, sentence, worded = GLOSSARY.figure, GLOSSARY.sentence, GLOSSARY.word
