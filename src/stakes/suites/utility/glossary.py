"""What glossary.toml describes: the metrics, and the sentences of the findings."""

from stakes.suites.common.glossary import Glossary

GLOSSARY = Glossary(__file__)
figure, sentence = GLOSSARY.figure, GLOSSARY.sentence
