"""Taggers: tokens in, labels out.

Three objects lie between a user's sentences and their labels:

- `Tagger` takes what users give, and makes tables of tokens from it.
- Its `Predictor` has a backend's `TokenScorer` score each label of each token of a table.
- `Predictions` answers every query about those scores, by the engine.

`fitting` leads from `Tagger.fit` to a backend, which `registry` lists. `backend` has their
interface, and `backends` has those that come with zengo. `nested` combines several of a
backend's models, for spans that overlap. `skip_chains` and `rules` each change the predictions of
any backend, and `skip_training` and `rule_checking` are their parts in training.
"""
