"""Damage files at random and read them. `python fuzzing.py FOLDER [ROUNDS]` fails on anything but
a result or an `InputError`; with NUMBA_BOUNDSCHECK=1, also on a read out of bounds. It prints how
many files of each kind were accepted."""

import json
import random
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import zengo
from tests.support.miniature import write_dictionary
from tests.support.paths import DATA
from tests.support.raw_texts import PIECES, unspaced_sentences
from tests.support.synthetic import column_text, entity_corpus, noisy_features
from zengo.base import modelfile

TOKENS, LABELS = entity_corpus(6)
CORPORA = [
    column_text(TOKENS, LABELS),
    column_text(TOKENS, TOKENS, LABELS, separator="\t"),
    'sentence,word,tag\n1,a,B-X\n1,",",O\n2,b,O\n',
    "# text = a b\n1\ta\ta\tN\t_\t_\t0\troot\t_\t_\n2\tb\tb\tV\t_\t_\t1\tobj\t_\t_\n\n",
    '{"tokens": ["a", "b"], "labels": ["B-X", null]}\n{"tokens": [["a"]], "labels": [["O"]]}\n',
    '{"text": "a bc d", "spans": [{"start": 2, "end": 4, "label": "X"}]}\n'
    '["a b", {"entities": [[0, 1, "X"]]}]\n',
    "Title\n\n# id = 1\n1\ta\tB-X\t-\n2\t#\tO\t-\n\n1\tb\tO\t-\n",
    "tokens,tags\n\"['a' 'b'\n 'c']\",\"['B-X', 'O', 'O']\"\n",
    "# global.columns = ID FORM MISC\n1\ta\tname=B-X|SpaceAfter=No\n2\tb\t_\n\n",
    '[{"data": {"text": "a 😀 b"}, "annotations": [{"result": [{"value": {"start": 5, "end": 6, '
    '"labels": ["X"]}}]}]}]',
    '{"text": "a b", "spans": [{"start": 0, "end": 1, "label": "X"}], "_view_id": "ner", '
    '"answer": "reject"}\n{"text": "a b", "ents": [], "tokens": [{"start": 0, "end": 1}]}\n',
    "# S-ID:1\n* -1D\n+ -1D <NE:PERSON:犬>\n犬 いぬ 犬 名詞 6 普通名詞 1 * 0 * 0 NIL\nEOS\n",
]
MODELS = sorted((DATA / "models").glob("*.zengo"))
WRITTEN = "columns", "conllu", "jsonl", "label-studio"
ODD_BYTES = [*(bytes([x]) for x in b'\0\t\n\r ",;:\\[]{}%@-09\x7f\x80\xff'), b"\xff" * 4, b"9" * 30]
ODD_VALUES = [None, -1, 0, 10**12, 0.5, "", "?", [], {}, [[]], True]


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        odd = rng.choice(ODD_BYTES)
        at = rng.choice([at, at, at % 80])  # Headers are where the sizes are.
        removed, added = rng.choice(
            [(len(odd), odd)] * 4 + [(0, odd), (rng.randint(1, 9), b""), (len(data), b"")]
        )
        data[at : at + removed] = added
    return bytes(data)


def corpus(folder, rng):
    (folder / "f").write_bytes(damaged(rng.choice(CORPORA).encode(), rng))
    zengo.read(folder / "f", labelled=rng.choice([None, True, False]))
    zengo.check(folder / "f")
    (folder / "converted").unlink(missing_ok=True)
    zengo.convert(folder / "f", folder / "converted", rng.choice(WRITTEN))


def other_text(folder, rng):
    text, read = rng.choice(
        [
            ("@weight:2\nA\tw=a\tn:0.5\nB\tu=\\:\n\n", zengo.read_crfsuite),
            ("CAT  K AE1 T\nCAT(1)  K AA1 T # rare\n;;; x\n", zengo.read_lexicon),
            ("a b\tc d\ne\tf\n", zengo.read_pairs),
        ]
    )
    (folder / "f").write_bytes(damaged(text.encode(), rng))
    read(folder / "f")


def template(folder, rng):
    (folder / "f").write_bytes(damaged(b"U0:%x[0,0]\nU1:%x[-1,0]/%x[1,0]\nB\nB:%x[0,0]\n", rng))
    zengo.Tagger(template=folder / "f", max_iterations=1).fit(TOKENS, LABELS).predict(TOKENS)


def crfsuite_model(folder, rng):
    X, y = noisy_features(3)
    if not (folder / "whole").exists():
        zengo.CRF().fit(X, y).save(folder / "whole", format="crfsuite")
    (folder / "f").write_bytes(damaged((folder / "whole").read_bytes(), rng))
    zengo.load(folder / "f").predict_marginals(X)


def dictionary(folder, rng):
    folder = write_dictionary(folder / str(rng.random()))
    if rng.random() < 0.6:
        zengo.Analyzer(folder).save(folder := folder / "compiled")
    path = rng.choice(sorted(folder.iterdir()))
    path.write_bytes(damaged(path.read_bytes(), rng))
    analyzer = zengo.Analyzer(folder)
    for text in ("にわにわとりと犬,猫 abc 鳥😀", "わ"):
        [token.features for token in analyzer(text)], analyzer.lattice(text).top(2)


def model_file(folder, rng):
    """The checksum is made right, so that the damage reaches the model."""
    path = rng.choice(MODELS)
    use_in_place_of(path, damaged_contents(modelfile.read(path), rng), folder)


def segmenter_file(folder, rng):
    """Its kernels look to both sides of each character, so the text is made at random too."""
    if not (folder / "segmenter").exists():
        zengo.Segmenter(words=["ねこが"]).fit(unspaced_sentences(9)).save(folder / "segmenter")
    modelfile.write(folder / "f", damaged_contents(modelfile.read(folder / "segmenter"), rng))
    texts = ["".join(rng.choices(PIECES, k=rng.randrange(9))) for _ in range(3)]
    for path in (folder / "segmenter", folder / "f"):
        zengo.load(path).annotate(texts), zengo.load(path).boundaries(texts)


def damaged_contents(contents, rng):
    if rng.random() < 0.5:
        name = rng.choice(sorted(contents.arrays))
        array = contents.arrays[name].copy()
        if array.size:
            array.flat[rng.randrange(array.size)] = np.array(rng.choice([-1, 0, 99, 2**30])).astype(
                array.dtype
            )
        contents.arrays[name] = rng.choice([array, array, array.ravel()[1:]])
    else:
        part = contents.config
        while isinstance(part[name := rng.choice(sorted(part))], dict) and part[name]:
            part = part[name]
        part[name] = rng.choice(ODD_VALUES)
    return contents


def index_array(path, name, folder, rng):
    """Put a number that is far too large in one array of whole numbers."""
    contents = modelfile.read(path)
    array = contents.arrays[name] = contents.arrays[name].copy()
    array.flat[rng.randrange(array.size)] = np.iinfo(array.dtype).max // 2
    use_in_place_of(path, contents, folder)


def use_in_place_of(path, contents, folder):
    modelfile.write(folder / "f", contents)
    inputs = json.loads(path.with_suffix(".json").read_bytes())["inputs"]
    answers(zengo.load(folder / "f"), inputs)


def answers(model, inputs):
    """Of any kind of model."""
    if isinstance(model, zengo.LanguageModel):
        return model.generate(inputs, temperature=0)
    return list(model.predict(inputs) if hasattr(model, "predict") else model.generate(inputs))


TARGETS = corpus, other_text, template, crfsuite_model, dictionary, model_file, segmenter_file


def fuzz(target, folder, seeds):
    """Return how many of the seeds gave a result."""
    accepted = 0
    for seed in seeds:
        try:
            with warnings.catch_warnings(action="ignore"):
                target(folder, random.Random(seed))
            accepted += 1
        except Exception as error:
            if not isinstance(error, zengo.InputError) or hides_read_out_of_bounds(error):
                error.add_note(f"{target}, seed {seed}")
                raise
    return accepted


def hides_read_out_of_bounds(error):
    """Tell whether an error was raised in handling the one that Numba's bounds checks raise."""
    while error is not None and error.args != ("index is out of bounds",):
        error = error.__context__
    return error is not None


if __name__ == "__main__":
    seeds = range(int(sys.argv[2]))
    # Chance alone would leave many of the arrays that kernels index by untouched.
    for model in MODELS:
        for name, array in modelfile.read(model).arrays.items():
            if array.dtype.kind == "i" and array.size:
                fuzz(partial(index_array, model, name), Path(sys.argv[1]), range(2))
    print(json.dumps({each.__name__: fuzz(each, Path(sys.argv[1]), seeds) for each in TARGETS}))
