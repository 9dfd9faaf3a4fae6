"""Made-up corpora that show their raw text, and texts that are hard to keep offsets in."""

import random
import re

from hypothesis import strategies

#: Words of a script without spaces. The particles also occur inside the nouns.
NOUNS = ["ねこ", "いぬ", "はな", "にわとり", "東京", "大学", "学生", "パン", "がま", "もも"]
PARTICLES = ["は", "が", "に", "も"]
VERBS = ["いる", "きた", "見る", "行く"]
NAMES = ["Anna", "Bo", "Kim", "Ida", "Omar"]
PLACES = ["Oslo", "Lima", "Rome", "Kyiv"]

#: Pieces of text: every kind of white space, marks, emoji, right-to-left text and odd code points.
PIECES = [
    *["Anna", "Bo Lind", "New", "York", "lives in", "met", "anti-", "3.5", ".", "!", ",", "Mr."],
    *[
        " ",
        "  ",
        "\t",
        "\n",
        "\r\n",
        "\r",
        "\n\n",
        "\f",
        "\x85",
        "\u2028",
        "\u2029",
        "\xa0",
        "\x1c",
    ],
    *["👩\u200d🔬", "👍🏽", "e\u0301", "\u0301", "שלום", "مرحبا", "\u200f", "\ufeff", "\u200b"],
    *["ねこ", "。", "กิน", "İ", "\0", "\ud83d", "x" * 45],
]
awkward_texts = strategies.lists(strategies.sampled_from(PIECES), max_size=30).map("".join)


def visible(text):
    """Return a text without its white space, which no token is part of."""
    return "".join(re.sub("[\ufeff\u200b\u200f]", "", text).split())


def unspaced_sentences(count, seed=0):
    """Each sentence as a list of words."""
    rng = random.Random(seed)
    sentences = []
    for _ in range(count):
        words = []
        for _ in range(rng.randint(1, 3)):
            words += [rng.choice(NOUNS), rng.choice(PARTICLES)]
        sentences.append([*words, rng.choice(VERBS), "。"])
    return sentences


def treebank_sentences(count, seed=0):
    """Each sentence as a list of (word, tag, the white space after it)."""
    rng = random.Random(seed)
    sentences = []
    for _ in range(count):
        title = [("Dr.", "PROPN", " ")] if rng.random() < 0.3 else []
        verb = rng.choice(
            [
                [("can", "AUX", ""), ("not", "PART", " ")],
                [("does", "AUX", ""), ("n't", "PART", " ")],
            ]
        )
        sentences.append(
            [
                *title,
                (rng.choice(NAMES), "PROPN", " "),
                *verb,
                ("like", "VERB", " "),
                (rng.choice(PLACES), "PROPN", ""),
                (rng.choice(".!"), "PUNCT", " "),
            ]
        )
    return sentences


def raw_text(sentence):
    return "".join(word + space for word, _, space in sentence)


def as_conllu(sentences):
    """Return a treebank with three sentences in each paragraph."""
    lines = []
    for number, sentence in enumerate(sentences):
        if number % 3 == 0:
            lines.append("# newpar")
        lines.append(f"# text = {raw_text(sentence).strip()}")
        for position, (word, tag, space) in enumerate(sentence, start=1):
            misc = "_" if space else "SpaceAfter=No"
            lines.append(f"{position}\t{word}\t_\t{tag}\t_\t_\t_\t_\t_\t{misc}")
        lines.append("")
    return "\n".join(lines) + "\n"
