"""Language models, translators and captioners, which share one decoder and one search.

`generator` has what all three have in common, and `conditional` what the last two add to it. What
a language model trains on is in `text_stream`, and what the others train on is in `pairs`.
"""
