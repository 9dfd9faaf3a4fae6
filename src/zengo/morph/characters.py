"""SHIM. Released pickles name what is here."""

# SHIM
from zengo.morph.dictionary.characters import CharacterTable

Characters = CharacterTable
