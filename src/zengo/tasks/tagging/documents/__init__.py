"""Whole documents in, and character offsets out, for taggers and segmenters alike.

`inputs` makes documents of what a user gives. `pipeline` cuts those into batches of pieces, has a
model mark each batch, and puts each document's marks together again. `tagging` is what a tagger
does with a batch, and `output` writes JSON Lines.
"""
