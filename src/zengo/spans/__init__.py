"""Spans of tokens: how labels spell them, how probable they are, and how they are scored.

- `span`: the types that hold spans.
- `scheme`, `scheme_detection` and `tags`: tag schemes such as IOB2, telling which one labels are
  in, and reading the spans that they spell.
- `annotation` and `label_encoder`: from a corpus's labels to a model's own, and back.
- `labels`, `probability`, `expected` and `counts`: queries about spans under a `Chain`.
- `gold_tracking`: a chain with one more label, on which a right span is an additive function.
- `overlaps`: sets of spans that may overlap, and their layers.
- `evaluation`: precision, recall and F1.
"""
