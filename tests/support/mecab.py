"""MeCab itself, through fugashi, as the truth for the analyser; and texts to compare them on."""

import io
import random
import subprocess
import sys

import fugashi
import ipadic

from zengo.compat import fugashi as adapter

#: Characters of every class, with some words and spaces, from which random texts are made.
PIECES = [
    *"あいうかしたのはにをっーアイカンヴ一二三十日本語東京都大学人々ab1９、。・ (　😀é",
    "です",
    "する",
    "  ",
]
NODE_ATTRIBUTES = (
    "surface feature feature_raw is_unk stat length rlength white_space posid char_type"
)


def random_texts(count, pieces=PIECES):
    """Return the same random texts each time."""
    rng = random.Random(0)
    return ["".join(rng.choices(pieces, k=rng.randint(1, 30))) for _ in range(count)]


def surfaces(tokens):
    return [token.surface for token in tokens]


def mecab_tagger(folder, options=""):
    """Return MeCab with the compiled dictionary in a folder."""
    return fugashi.GenericTagger(f"-r '{folder}/dicrc' -d '{folder}' {options}")


def build_with_mecab(arguments):
    """Run MeCab's compiler. It has a process of its own, since it exits on an error."""
    code = f"import fugashi; fugashi.build_dictionary({arguments!r})"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def assert_as_mecab(analyzer, tagger, texts):
    """Assert that an analyser finds the words that MeCab does."""
    for text, tokens in zip(texts, analyzer.analyze(texts), strict=True):
        expected = [(node.surface, tuple(node.feature), node.is_unk) for node in tagger(text)]
        assert [(token.surface, token.features, token.unknown) for token in tokens] == expected, (
            text
        )


def written(analyzer, paths, **options):
    """Return what `analyze_files` writes."""
    output = io.BytesIO()
    analyzer.analyze_files(paths, output, **options)
    return output.getvalue().decode()


def ipadic_taggers(options="", **keywords):
    """Return the adapter's tagger of IPADIC, and fugashi's."""
    arguments = f"{ipadic.MECAB_ARGS} {options}"
    return [module.GenericTagger(arguments, **keywords) for module in (adapter, fugashi)]


def described(nodes, attributes=NODE_ATTRIBUTES):
    """Return some attributes of each of fugashi's nodes, or of the adapter's."""
    return [{name: getattr(node, name) for name in attributes.split()} for node in nodes]
