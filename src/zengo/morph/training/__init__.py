"""Learning a dictionary's costs: a CRF over word lattices (Kudo and others, 2004).

Start at `fitting.train_costs`. It builds the corpus's `lattices`, with `new_entries` for the words
that the dictionary lacks. The `templates` give `features` to all the `entries`, and their weights
are fitted to the `objectives`. If it is asked for, a `segmenter` is then trained to go with them.
"""
