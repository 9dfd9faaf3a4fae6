"""`inspect`: what a model is, and what it has learnt."""

from zengo.base.checks import checked_count
from zengo.tasks.description import Description
from zengo.tasks.loading import handler_for
from zengo.tasks.workflows.arguments import with_shared_parameters

DEFAULT_ROWS = 20


@with_shared_parameters
def inspect(model: object, *, top: int = DEFAULT_ROWS, label: str | None = None) -> Description:
    """Describe any kind of model, as `zengo inspect` does.

    Parameters
    ----------
    {model}
    top : int, default=20
        The number of rows in each table of weights.
    label : str, default=None
        The one label or type of span whose weights are listed. By default all are.

    Returns
    -------
    Description
        The `lines` that give the model's size and settings, and for a CRF the `tables` of its
        heaviest features and transitions.

    Examples
    --------
    >>> import zengo
    >>> tagger = zengo.Tagger().fit([["Ada", "sings"]], [["NOUN", "VERB"]])
    >>> [table.title for table in zengo.inspect(tagger).tables]
    ['Heaviest features', 'Heaviest transitions']
    """
    return handler_for(model).describe(checked_count("top", top), label)
