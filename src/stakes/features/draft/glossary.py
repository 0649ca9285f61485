"""The texts of glossary.toml."""

from stakes.suites.common.glossary import Glossary

sentence = Glossary(__file__).sentence
