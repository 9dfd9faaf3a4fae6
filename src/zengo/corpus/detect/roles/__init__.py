"""Which column of a file with a token on each line holds the words, the labels and the inputs.

`assignment` gives out the roles from a `pool` of columns, asking `labels` and `inputs` to guess.
`nesting` finds the columns that are layers of nested spans.
"""
