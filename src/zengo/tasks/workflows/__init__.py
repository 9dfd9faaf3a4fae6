"""The public function behind each command that takes a model: files in, data or a stream out.

Each function opens the model, guards the output, and hands a job to the handler of the model's
kind, which `zengo.tasks.kinds` has.
"""
