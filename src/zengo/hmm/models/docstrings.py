"""The entries that several of the estimators' docstrings share, written once."""

from zengo.base.options import with_docstring_entries

#: A decorator that puts each text in place of a docstring's line `{name}`.
with_shared_entries = with_docstring_entries(
    X="""\
X : array-like of shape (n_samples, n_features)
    The frames of all the sequences, stacked. NaN is a missing value.""",
    lengths="""\
lengths : array-like of int, of shape (n_sequences,), default=None
    The number of frames in each sequence. By default `X` is one sequence.""",
    n_components="""\
n_components : int, default=1
    The number of hidden states.""",
    transition_priors="""\
startprob_prior : float or array-like of shape (n_components,), default=1.0
    The Dirichlet prior on `startprob_`. A value of 1 adds nothing to the counts.
transmat_prior : float or array-like of shape (n_components, n_components), default=1.0
    The Dirichlet prior on each row of `transmat_`.""",
    min_covar="""\
min_covar : float, default=None
    What is added to each variance in the first guess. By default it is a thousandth of the
    data's own variance.""",
    algorithm="""\
algorithm : {"viterbi", "map"}, default="viterbi"
    How `decode` and `predict` choose states: as the most probable path, or frame by frame.""",
    em_settings="""\
random_state : int, numpy.random.RandomState or None, default=None
    The seed or the generator for first guesses, and for `sample`.
n_iter : int, default=10
    The most iterations of EM.
tol : float, default=0.01
    EM stops when the log likelihood gains less than this. With `-numpy.inf` it runs for just
    `n_iter` iterations.
verbose : bool, default=False
    Whether to print each iteration's log likelihood to standard error.""",
    init_params="""\
    The letters of the parameters that each `fit` guesses afresh, unless you have set them.
    With "", a fit goes on from where the last one ended.""",
    implementation="""\
implementation : {"log", "scaling"}, default="log"
    It is accepted for hmmlearn's sake, and has no effect: both are used, as the numbers need.""",
    n_init_and_n_jobs="""\
n_init : int, default=1
    How many first guesses EM runs from. The run with the highest likelihood is kept.
n_jobs : int, default=None
    The number of threads. None and -1 mean every core. No result depends on it.""",
    attributes="""\
startprob_ : ndarray of shape (n_components,)
    The probability of starting in each state.
transmat_ : ndarray of shape (n_components, n_components)
    The probability of moving from the row's state to the column's.
monitor_ : ConvergenceMonitor
    The record of the last fit, which also decides when EM has converged.""",
)
