"""The texts of glossary.toml."""

from stakes.suites.common.glossary import Glossary

_GLOSSARY = Glossary(__file__)
figure, sentence = _GLOSSARY.figure, _GLOSSARY.sentence
