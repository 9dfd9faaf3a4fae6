"""Documents in which only a name's first mention shows what it is."""

import numpy as np

from zengo import Sentence

OPENINGS = {"PER": ["Dr", None, "spoke", "."], "LOC": ["rain", "in", None, "."]}


def documents(count, seed):
    """Return lists of sentences. Each document has two names, which no other has."""
    rng = np.random.default_rng(seed)
    made = []
    for number in range(count):
        sentences = []
        for kind in rng.choice(list(OPENINGS), 2):
            name = "".join(rng.choice(list("bcdfgklmnprstvz"), 7)).title()
            for words in (OPENINGS[kind], ["we", "like", None, "."], [None, "is", "known", "."]):
                labels = ["O" if word else f"B-{kind}" for word in words]
                tokens = [word or name for word in words]
                sentences.append(Sentence(tokens, labels, document=f"{seed}-{number}"))
        made.append(sentences)
    return made


def sentences_of(made):
    return [sentence for document in made for sentence in document]


def as_columns(made):
    def rows(sentence):
        return "".join(map("{} {}\n".format, sentence.tokens, sentence.labels)) + "\n"

    return "".join("-DOCSTART- O\n\n" + "".join(map(rows, document)) for document in made)
