"""Finding the words of a text: its best path, or every candidate.

Start at `searcher.Searcher`, which lays a dictionary out and runs the kernel in `viterbi/`. It
gives a `words.WordTable`. Two kinds of lattice are made from the candidates: `scored_lattice` for
the engine's queries, and `node_lattice` for output that shows MeCab's own workings.
`segmenting_searcher` adds a segmenter's costs to all of these.
"""
