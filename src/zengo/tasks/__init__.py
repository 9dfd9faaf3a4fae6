"""Whole jobs, built from the models.

- `tagging`, `pronunciation` and `generation` have the public models, and `neural` has what their
  networks share. `diagnosis` has the tools that show where a model goes wrong.
- `workflows` has the function behind each command that trains a model or uses a saved one, and
  `kinds` has what those functions do differently for each kind of model.
- `saving` and `loading` write and open models, and `warming` compiles every kernel.
- `progress` and `description` have the types in which jobs report.
"""
