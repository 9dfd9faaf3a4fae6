"""The online algorithms, which update the weights after each sequence.

`updates` has their mathematics and their one kernel, and `layout` the arrays that it works on.
`epochs` runs it over a batch, and `learner` keeps the weights from one batch to the next.
"""
