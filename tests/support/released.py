"""A small model of every kind, as each release saved and pickled it.

Before a release, run `python -m tests.support.released`. It writes `data/released/VERSION.zip`,
which holds each model's file, its pickle and its answers. Every later version must open them.
"""

import contextlib
import json
import pickle
import tempfile
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np
import torch

import zengo
from tests.support import encoders
from tests.support.miniature import write_dictionary
from tests.support.paths import DATA
from tests.support.raw_texts import unspaced_sentences
from tests.support.synthetic import entity_corpus, noisy_features
from zengo.tasks.tagging.phrases import IN_MEMORY, Phrases

RELEASED = DATA / "released"
TOKENS, LABELS = entity_corpus(8)
FEATURES, TAGS = noisy_features(12)
TEXTS = ["Anna lives in Oslo.", "Mr. Lind doesn't."]
JAPANESE = "にわとりと犬と猫"
UNSPACED = unspaced_sentences(12)
UNSPACED_TEXT = "ねこは東京に行く。Ａ４ 3.5cm、いぬもいる。"
BANK = "Bank of Oslo"
INFLECTED = [stem + ending for stem in "bcdfghjk" for ending in "aeiouyrs"]
INFLECTED_TAGS = [f"Class={word[0]}|Case={word[1]}" for word in INFLECTED]
LEXICON = [("cat", ["K", "AE", "T"]), ("bat", ["B", "AE", "T"]), ("tax", ["T", "AE", "K", "S"])]
TINY = {"hidden": 3, "embedding": 3, "epochs": 1, "seed": 5, "n_jobs": 1}
FRAMES = np.random.RandomState(0).normal(size=(40, 2)) + np.arange(40)[:, None] // 10
COUNTS = np.random.RandomState(0).multinomial(4, [0.5, 0.3, 0.2], size=40)
#: How the corpus was read is not kept, and training fills in the others.
UNCOMPARED = "tokens", "n_features", "batch_size"
PADDED = torch.linspace(-1, 1, 24).reshape(2, 4, 3)


def write_inputs():
    """Write the files that the models are trained from into the current folder."""
    Path("places.txt").write_text("Oslo\nNew York\n")
    Path("template").write_text("U00:%x[0,0]\nB01:%x[0,0]\nB\n")
    encoders.text_encoder("bert", "bert", num_hidden_layers=1)
    encoders.image_encoder("resnet", "resnet")


def fit_tagger(tagger):
    return tagger.fit(TOKENS, LABELS)


def ask_tagger(tagger):
    return [tagger.labels, tagger.predict(TEXTS), tagger.confidences(TEXTS)]


def fit_crf(crf):
    return crf.fit(FEATURES, TAGS)


def ask_crf(crf):
    marginals = [dict(token) for token in crf.predict_marginals(FEATURES[:1])[0]]
    return [[list(labels) for labels in crf.predict(FEATURES[:3])], marginals]


def hmm(name, frames, **parameters):
    def make():
        return getattr(zengo.hmm, name)(n_components=2, random_state=0, n_iter=3, **parameters)

    def ask(model):
        return [model.predict(frames).tolist(), model.score(frames)]

    return make, lambda model: model.fit(frames), ask


def tagger(model, **options):
    return lambda: zengo.Tagger(model, **options), fit_tagger, ask_tagger


def crfsuite_tagger():
    fit_crf(zengo.CRF()).save("crfsuite", format="crfsuite")
    tagger = import_module("zengo.compat.pycrfsuite").Tagger()
    tagger.open("crfsuite")
    return tagger


def every_cell():
    cells = "elman", "gru", "sigmapi", "lstm"
    below = [zengo.nn.Backward(3, 3, cell) for cell in cells]
    return zengo.nn.Stack(*below, zengo.nn.Forward(3, 2, "jordan", lookahead=1, outputs=2))


def trained_analyzer():
    """Its pickle holds the whole dictionary, where another's would name a folder."""
    Path("gold").write_text("犬\t名詞,一般,*,*,*,*,犬,イヌ,イヌ\nEOS\n" * 3, encoding="utf-8")
    return zengo.Analyzer(write_dictionary(Path("dictionary"))).train("gold")


def layer(make):
    def ask(module):
        return module.eval()(PADDED, torch.tensor([4, 2]))[0].tolist()

    return make, lambda module: module, ask


#: For each kind: how to make a model, how to train it, and what to ask of it.
KINDS = {
    "crf": (lambda: zengo.CRF(c2=0.5), fit_crf, ask_crf),
    "crf-dev": (
        lambda: zengo.CRF(max_iterations=3),
        lambda model: model.fit(FEATURES, TAGS, FEATURES, TAGS),
        ask_crf,
    ),
    "crfsuite-tagger": (crfsuite_tagger, lambda model: model, lambda model: model.tag(FEATURES[0])),
    "crf-online": (lambda: zengo.CRF(algorithm="ap", max_iterations=2), fit_crf, ask_crf),
    "tagger-crf": tagger("crf", c2=2.0, decoding=0.3),
    "tagger-gazetteer": tagger("crf", gazetteer="places.txt"),
    "tagger-template": tagger("crf", template="template"),
    "tagger-pattern": tagger("crf", tokens=r"\w+|\S"),
    "tagger-characters": tagger("crf", tokens="characters"),
    "tagger-cuts": (
        zengo.Tagger,
        lambda model: model.fit(
            [zengo.Document(f"Cell {n}a7", [(5, 7, "VOLUME")]) for n in range(10, 20)]
        ),
        lambda model: [model.tokenise("Cell 77a5").tokens, model.confidences(["Cell 77a5"])],
    ),
    "tagger-parts": (
        zengo.Tagger,
        lambda model: model.fit([INFLECTED] * 3, [INFLECTED_TAGS] * 3),
        lambda model: [model.predict([INFLECTED[:4]]), model.confidences([INFLECTED[:4]])],
    ),
    "tagger-hmm": tagger("hmm", text_weight=0.5),
    "tagger-bilstm": tagger("bilstm", characters=3, **TINY),
    "tagger-stack": tagger("cnn+jordan", characters=0, reach=2, decay=0.3, **TINY),
    "tagger-encoder": tagger("bilstm", characters=0, encoder="bert", **TINY),
    "tagger-japanese": (
        lambda: zengo.Tagger(dictionary="ipadic"),
        lambda model: model.fit([["猫", "と", "犬"]] * 3, [["B-PET", "O", "B-PET"]] * 3),
        lambda model: [model.tokenise(JAPANESE).tokens, model.confidences([JAPANESE])],
    ),
    "tagger-segmenter": (
        zengo.Tagger,
        lambda model: model.fit(UNSPACED, [["X"] * (len(words) - 1) + ["Y"] for words in UNSPACED]),
        lambda model: [each.spans for each in model.annotate([UNSPACED_TEXT])],
    ),
    "tagger-nested": (
        lambda: zengo.Tagger(gazetteer={"city": ["Oslo"]}),
        lambda model: model.fit([zengo.Document(BANK, [(0, 12, "ORG"), (8, 12, "LOC")])] * 9),
        lambda model: [each.spans for each in model.annotate([f"{BANK}\n\n{BANK}"])],
    ),
    "tagger-rules-and-skip-chains": (
        lambda: zengo.Tagger(once="ORG", pattern="ORG .*", skip_chains=True),
        lambda model: model.fit([zengo.Document(BANK, [(0, 4, "ORG"), (8, 12, "LOC")])] * 9),
        lambda model: [each.spans for each in model.annotate([f"{BANK}\n\n{BANK}"])],
    ),
    "tagger-joint-labels": (
        lambda: zengo.Tagger(c2=2.0),
        lambda model: model.fit([["a", "b", "c"]] * 3, [["X\t1", "X\t2", "Y\t2"]] * 3),
        lambda model: model.top([["b", "c"]], 2),
    ),
    "segmenter": (
        lambda: zengo.Segmenter(c2=2.0),
        lambda model: model.fit(UNSPACED),
        lambda model: model.boundaries([UNSPACED_TEXT])[0].words.tolist(),
    ),
    "categorical-hmm": hmm("CategoricalHMM", COUNTS[:, :1]),
    "multinomial-hmm": hmm("MultinomialHMM", COUNTS),
    "poisson-hmm": hmm("PoissonHMM", COUNTS),
    "gaussian-hmm": hmm("GaussianHMM", FRAMES, covariance_type="full"),
    "mixture-hmm": hmm("GMMHMM", FRAMES, n_mix=2),
    "pronouncer": (
        lambda: zengo.Pronouncer(tagger="crf"),
        lambda model: model.fit(LEXICON),
        lambda model: model.top(["tab"], 2),
    ),
    "pronouncer-bilstm": (
        lambda: zengo.Pronouncer(**TINY),
        lambda model: model.fit(LEXICON),
        lambda model: model.top(["tab"], 2),
    ),
    "language-model": (
        lambda: zengo.LanguageModel(**TINY),
        lambda model: model.fit("a b c\nb c a\n" * 20),
        lambda model: model.perplexity("a b c\n"),
    ),
    "translator": (
        lambda: zengo.Translator(smoothing=0.2, **TINY),
        lambda model: model.fit(["a b", "b c", "c"], ["x y", "y z", "z"]),
        lambda model: model.top(["a b"], 2),
    ),
    "captioner": (
        lambda: zengo.Captioner(encoder="resnet", min_count=1, **TINY),
        lambda model: model.fit(encoders.IMAGES, ["some noise", "more noise"]),
        lambda model: model.top(encoders.IMAGES[:1], 2),
    ),
    "analyzer": (
        trained_analyzer,
        lambda analyzer: analyzer,
        lambda analyzer: [(token.surface, token.pos) for token in analyzer(JAPANESE)],
    ),
    "crf-layer": (
        lambda: zengo.nn.CRF(3, batch_first=True),
        lambda module: module,
        lambda module: [module.decode(PADDED), module(PADDED, torch.zeros(2, 4).long()).item()],
    ),
    "bidirectional-layer": layer(lambda: zengo.nn.Bidirectional(3, 2, cell="peephole")),
    "every-cell": layer(every_cell),
    "four-way-layer": (
        lambda: zengo.nn.FourWay(3, 2),
        lambda module: module,
        lambda module: module.eval()(PADDED.permute(2, 0, 1)[None]).tolist(),
    ),
    "fugashi-tagger": (
        lambda: import_module("zengo.compat.fugashi").Tagger(),
        lambda tagger: tagger,
        lambda tagger: tagger.parse(JAPANESE),
    ),
    "stacked-layers": layer(
        lambda: zengo.nn.Stack(zengo.nn.Window(3, 2), zengo.nn.CNN(2, 2), zengo.nn.Forward(2, 2))
    ),
}


def answers(kind, model):
    """Return a model's answers as plain data."""
    ask = KINDS[kind][2]
    return json.loads(json.dumps(ask(model)))


def settings_of(model):
    """Return the options that a model was made with, less those that no file keeps."""
    if isinstance(model, zengo.Pronouncer):
        model = model.tagger
    settings = model.get_params() if hasattr(model, "get_params") else model.options.values()
    if settings.get("gazetteer"):  # Phrases in memory are saved among the arrays.
        named = [IN_MEMORY if isinstance(x, Phrases) else x for x in settings["gazetteer"]]
        settings = settings | {"gazetteer": named}
    return {name: value for name, value in settings.items() if name not in UNCOMPARED}


def saved_forms(kind):
    """Return the files that stand for one kind of model, by their names."""
    make, fit, _ = KINDS[kind]
    model = make()
    unfitted = pickle.dumps(model)
    model = fit(model)
    files = {
        f"{kind}.json": json.dumps(answers(kind, model)),
        f"{kind}.pickle": pickle.dumps(model),
    }
    if hasattr(model, "fit"):
        files[f"{kind}.unfitted.pickle"] = unfitted
        model.save("model")
        files[f"{kind}.zengo"] = Path("model").read_bytes()
    return files


def save_release(kinds):
    path = RELEASED / f"{zengo.__version__}.zip"
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
    ):
        write_inputs()
        for kind in kinds:
            for name, content in saved_forms(kind).items():
                archive.writestr(name, content)


if __name__ == "__main__":
    save_release(KINDS)
