"""The suite's metrics and sentences, as glossary.toml words them."""

from stakes.suites.common.glossary import Glossary

GLOSSARY = Glossary(__file__)
figure, sentence = GLOSSARY.figure, GLOSSARY.sentence
