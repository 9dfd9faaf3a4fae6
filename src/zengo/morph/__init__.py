"""Japanese morphological analysis with MeCab's dictionaries.

`analyzer` is the public class, and returns `tokens` and a `word_lattice`. `segmenting` chooses any
segmenter that it uses. Beneath it, each of these packages imports only from those before it:

- `dictionary` reads, compiles and writes dictionaries;
- `search` finds the words of a text;
- `output` writes them in MeCab's formats and others;
- `evaluation` reads gold corpora and scores analyses;
- `training` learns a dictionary's costs.
"""
