"""From spelling to phonemes.

`alignment` finds which letters spell which phonemes. A `Pronouncer` then trains a tagger whose
tokens are letters, and whose labels are their groups of phonemes.
"""
