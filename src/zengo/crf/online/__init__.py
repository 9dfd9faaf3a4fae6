"""The online algorithms, which update the weights after each sequence.

`updates` has their mathematics and their one kernel. `epochs` lays a batch out for that kernel, and
`learner` keeps the weights from one batch to the next.
"""
