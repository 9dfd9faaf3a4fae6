"""A CRF over characters, which finds where words and sentences start.

Each position of a running text has one of three labels: a sentence starts there, a word does, or
neither. A *pattern* is something that is true at a position, such as the characters around it. It
has one row of weights, which scores the labels of the eight positions nearest to it. So a position
costs one lookup for each pattern, and not one for each pattern and offset.

- `examples` makes paragraphs to learn from, out of sentences and documents.
- `training` learns a `model` from those.
- `patterns` finds the patterns, some of which come from a `lexicon` of known words.
- `alphabet` says how all of these see a character.
"""
