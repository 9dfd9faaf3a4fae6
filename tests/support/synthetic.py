"""Small made-up corpora, with something in them to learn."""

import random

PEOPLE = [["Anna"], ["Bo", "Lind"], ["Çelik"], ["Mary", "Jo", "Kent"], ["太郎"]]
PLACES = [["Oslo"], ["New", "York"], ["Lima"], ["São", "Paulo"]]
FRAMES = ["P lives in L .", "P met P in L , twice .", "we sent P P to L", "# of visits to L", "no"]
PREFIXES = {"iob2": "BBII", "bioes": "SBIE", "bilou": "UBIL", "iob1": "IIII"}
#: A treebank with a multiword token, an empty node, a word with a space and a word that is "#".
CONLLU = """# text = Don't go
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX\tVBP\t_\t3\taux\t_\t_
2\tn't\tnot\tPART\tRB\t_\t3\tadvmod\t_\t_
2.1\tyou\tyou\tPRON\tPRP\t_\t_\t_\t3:nsubj\t_
3\tgo on\tgo\tVERB\tVB\t_\t0\troot\t_\t_

1\t#\t#\tSYM\tNN\t_\t0\troot\t_\t_

"""


def entity_corpus(count=80, scheme="iob2", seed=0):
    """Lists of tokens, and lists of their labels."""
    rng = random.Random(seed)
    (single, first, inner, last) = PREFIXES[scheme]
    sentences = []
    labellings = []
    for _ in range(count):
        tokens = []
        labels = []
        for slot in rng.choice(FRAMES).split():
            if slot not in "PL":
                tokens.append(slot)
                labels.append("O")
                continue
            name, kind = (rng.choice(PEOPLE), "PER") if slot == "P" else (rng.choice(PLACES), "LOC")
            prefixes = [single] if len(name) == 1 else [first, *inner * (len(name) - 2), last]
            if scheme == "iob1" and labels and labels[-1].endswith(kind):
                prefixes[0] = "B"
            tokens += name
            labels += [f"{prefix}-{kind}" for prefix in prefixes]
        sentences.append(tokens)
        labellings.append(labels)
    return sentences, labellings


def column_text(*columns, separator=" "):
    return "".join(
        "".join(separator.join(row) + "\n" for row in zip(*sentence, strict=True)) + "\n"
        for sentence in zip(*columns, strict=True)
    )


def noisy_features(count=60, labels="ABCD", seed=0):
    """Feature dicts of every plain kind, and labels that they only partly explain."""
    rng = random.Random(seed)
    X = []
    y = []
    for _ in range(count):
        tags = [rng.choice(labels) for _ in range(rng.randint(1, 7))]
        y.append(tags)
        X.append(
            [
                {
                    "bias": 1,
                    "word": f"{tag}{rng.randint(0, 9)}" if rng.random() < 0.6 else "?",
                    "first": t == 0,
                    "size": rng.random() * (1 + labels.index(tag)),
                    "nested": {"tags": [rng.choice(labels), "x"], "é": {"on": True}},
                }
                for t, tag in enumerate(tags)
            ]
        )
    return X, y
