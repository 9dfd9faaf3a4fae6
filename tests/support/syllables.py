"""A made-up language with a silent letter, a letter of two phonemes, and two letters of one."""

import random

SOUNDS = {
    "ba": "B A",
    "pha": "F A",
    "xi": "K S I",
    "ti": "T I",
    "lle": "L E",
    "pi": "P I",
    "ha": "H A",
}


def lexicon(count, seed=0):
    """Return words of one to four syllables, each with its phonemes."""
    rng = random.Random(seed)
    entries = []
    for _ in range(count):
        syllables = rng.choices(list(SOUNDS), k=rng.randint(1, 4))
        phonemes = " ".join(SOUNDS[syllable] for syllable in syllables).split()
        entries.append(("".join(syllables), phonemes))
    return entries
