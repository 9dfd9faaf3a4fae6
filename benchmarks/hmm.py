"""HMMs beside hmmlearn's faster `implementation="scaling"`, and dynamax if it is installed.

python benchmarks/hmm.py [speed] [grid] [digits] [tagger]
"""

import importlib
import sys
import tracemalloc
import warnings
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
from harness import duration, heading, row, seconds, versus
from workloads import corpus_path

import zengo

PEER = {"implementation": "scaling"}
LIBRARIES = {"hmmlearn.hmm": PEER, "zengo.hmm": {}}


def workload(name):
    """The class, its options, its parameters, and data drawn from them."""
    rng = np.random.default_rng(0)
    count = 17 if name == "short" else 8
    given = {
        "startprob_": rng.dirichlet([1] * count),
        "transmat_": rng.dirichlet([1] * count, count),
    }
    if name == "short":
        kind = "CategoricalHMM"
        options = {}
        lengths = rng.integers(5, 36, 10_000)
        given["emissionprob_"] = rng.dirichlet([0.1] * 5000, count) * 0.999 + 0.001 / 5000
    else:
        kind = "GaussianHMM"
        options = {"covariance_type": name}
        lengths = np.array([200_000])
        variances = rng.uniform(0.5, 2, (count, 13))
        given["means_"] = rng.normal(size=(count, 13))
        given["covars_"] = variances if name == "diag" else variances[..., None] * np.eye(13) + 0.2

    def model(library):
        made = getattr(importlib.import_module(library), kind)(
            count, **options, **LIBRARIES[library], init_params="", tol=-np.inf, n_iter=5
        )
        for parameter, value in given.items():
            setattr(made, parameter, value)
        return made

    return model, given, model("zengo.hmm").sample(lengths.sum(), 0)[0], lengths


def peak(call):
    tracemalloc.start()
    call()
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{size / 1e6:.0f}"


def dynamax_calls(name, given, X, lengths):
    """Compiled, in float64. It takes only sequences of one length, so the short ones get 20."""
    import jax
    from dynamax import hidden_markov_model as dx

    jax.config.update("jax_enable_x64", True)
    links = {"initial_probs": given["startprob_"], "transition_matrix": given["transmat_"]}
    if name == "short":  # Its categorical model would need 136 GB here, so scores are looked up.
        table = np.log(given["emissionprob_"].T)
        batch = X[: len(X) // 20 * 20].reshape(-1, 20)

        def on_symbols(function):
            each = jax.jit(
                jax.vmap(lambda x: function(*links.values(), jax.numpy.asarray(table)[x]))
            )
            return lambda: jax.block_until_ready(each(batch))

        links = jax.tree.map(jax.numpy.asarray, links)
        return {
            "score": on_symbols(lambda *x: dx.hmm_filter(*x).marginal_loglik),
            "decode": on_symbols(dx.hmm_posterior_mode),
            "predict_proba": on_symbols(lambda *x: dx.hmm_smoother(*x).smoothed_probs),
        }
    if name == "diag":
        model = dx.DiagonalGaussianHMM(8, 13)
        batch = X[None]
        own = {"emission_means": given["means_"], "emission_scale_diags": given["covars_"] ** 0.5}
    else:
        model = dx.GaussianHMM(8, 13)
        batch = X[None]
        own = {"emission_means": given["means_"], "emission_covariances": given["covars_"]}
    parameters, properties = model.initialize(**jax.tree.map(jax.numpy.asarray, links | own))
    state, batch = model.initialize_m_step_state(parameters, properties), jax.numpy.asarray(batch)

    def iteration(parameters, batch):
        statistics, _ = jax.vmap(lambda x: model.e_step(parameters, x, None))(batch)
        return model.m_step(parameters, properties, statistics, state)[0]

    def each(method):
        return jax.vmap(method, (None, 0))

    functions = {
        "score": each(model.marginal_log_prob),
        "decode": each(model.most_likely_states),
        "predict_proba": each(lambda p, x: model.smoother(p, x).smoothed_probs),
        "fit": iteration,
    }
    compiled = {work: jax.jit(function) for work, function in functions.items()}
    return {
        work: lambda f=f: jax.block_until_ready(f(parameters, batch))
        for work, f in compiled.items()
    }


def speed():
    heading("data", "work", "hmmlearn", "zengo", "ratio", "peak MB", "dynamax", "ratio")
    for name in ("short", "diag", "full"):
        model, given, X, lengths = workload(name)
        others = dynamax_calls(name, given, X, lengths) if find_spec("dynamax") else {}
        for work in ("fit", "score", "decode", "predict_proba"):
            calls = [partial(getattr(model(x), work), X, lengths) for x in LIBRARIES]
            theirs, ours = (seconds(call, 1) / (5 if work == "fit" else 1) for call in calls)
            other = seconds(others[work], 0.5) if work in others else None
            more = (duration(other), f"{other / ours:.1f}x") if other else ("-", "-")
            title = "an EM iteration" if work == "fit" else f"`{work}`"
            row(name, title, *versus(theirs, ours), " / ".join(map(peak, calls)), *more)


def gaussian_model(library, given):
    model = importlib.import_module(library).GaussianHMM(
        len(given["startprob_"]), **LIBRARIES[library], init_params="", tol=-np.inf, n_iter=3
    )
    for parameter, value in given.items():
        setattr(model, parameter, value)
    return model


def grid():
    """Diagonal Gaussians on 100,000 frames, as one sequence and as 2,000."""
    works = "fit", "score", "decode", "predict_proba"
    heading("states", "dimensions", "sequences", *works)
    rng = np.random.default_rng(0)
    for n_states, n_dimensions in product((2, 8, 64), (1, 40)):
        given = {
            "startprob_": rng.dirichlet([1] * n_states),
            "transmat_": rng.dirichlet([1] * n_states, n_states),
            "means_": rng.normal(size=(n_states, n_dimensions)),
            "covars_": rng.uniform(0.5, 2, (n_states, n_dimensions)),
        }
        X, _ = gaussian_model("zengo.hmm", given).sample(100_000, 0)
        for lengths in ([100_000], [50] * 2000):
            ratios = []
            for work in works:
                calls = (getattr(gaussian_model(x, given), work) for x in LIBRARIES)
                theirs, ours = (seconds(partial(call, X, lengths), 0.5) for call in calls)
                ratios.append(f"{theirs / ours:.1f}")
            row(n_states, n_dimensions, f"{len(lengths):,}", *ratios)


def digits():
    """One HMM a digit, with each library's own first guesses and default priors."""
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    train, test = importlib.import_module("speech").recordings()
    warnings.filterwarnings("ignore", "EM reached n_iter")  # Both sides get the same iterations.
    heading("library", "test accuracy, three seeds", "mean")
    for library in LIBRARIES:
        accuracies = []
        for seed in range(3):
            models = {}
            for digit in "0123456789":
                own = [frames for spoken, _, frames in train if spoken == digit]
                model = importlib.import_module(library).GaussianHMM(
                    8, n_iter=20, random_state=seed
                )
                models[digit] = model.fit(np.concatenate(own), [*map(len, own)])
            right = [
                max(models, key=lambda x: models[x].score(frames)) == spoken
                for spoken, _, frames in test
            ]
            accuracies.append(100 * np.mean(right))
        row(library, ", ".join(f"{x:.1f}" for x in accuracies), f"{np.mean(accuracies):.1f}")


def tagger():
    train, test = (zengo.read(corpus_path("ewt", part)) for part in ("train", "test"))
    few = train[::25]
    rest = [sentence.tokens for s, sentence in enumerate(train) if s % 25]
    taggers = {
        "all of train": zengo.Tagger("hmm").fit(train),
        "a 25th of it": zengo.Tagger("hmm").fit(few),
        "that, and EM on the rest": zengo.Tagger("hmm").fit(few, unlabelled_text=rest),
    }
    heading("labelled", "EWT UPOS test accuracy")
    for name, model in taggers.items():
        row(name, f"{100 * model.evaluate(test)['accuracy']:.2f}")


if __name__ == "__main__":
    for part in (speed, grid, digits, tagger):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
