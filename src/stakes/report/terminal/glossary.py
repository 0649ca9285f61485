"""The texts of glossary.toml."""

from stakes.measure.wording import Wording

sentence = Wording(__file__).sentence
