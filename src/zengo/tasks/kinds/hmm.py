"""What the commands do with a model of `zengo.hmm`, which is only to open it and describe it."""

from typing import Any

from zengo.base.modelfile import Contents
from zengo.tasks.description import Description
from zengo.tasks.kinds.base import ModelHandler


class HMMHandler(ModelHandler[Any]):
    """The handler of the models that have hmmlearn's interface. An HMM tagger is a `Tagger`."""

    @classmethod
    def from_contents(cls, contents: Contents) -> Any:
        from zengo.hmm.loading import hmm_from_contents  # It imports scikit-learn.

        return hmm_from_contents(contents)

    def describe(self, top: int, label: str | None) -> Description:
        from zengo.hmm.loading import parameters_of

        lines = str(self.model).splitlines()
        for name, values in parameters_of(self.model).items():
            lines += [name, *str(values).splitlines()]
        return Description(lines=lines, tables=[])
