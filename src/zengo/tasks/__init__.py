"""Whole jobs, built from the models: tagging, pronunciation, generation and diagnosis.

`workflows` has the function behind each command, and `kinds` has what those functions do
differently for each kind of model.
"""
