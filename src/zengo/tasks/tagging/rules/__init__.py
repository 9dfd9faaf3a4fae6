"""Rules that every prediction obeys: `once`, `require` and `pattern`.

`options` declares them, `compiled` turns them into automata over a model's labels, and
`predictions` answers queries under them.
"""
