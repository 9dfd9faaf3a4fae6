"""Writing words as a script without spaces has them."""

from collections.abc import Iterable

from zengo.corpus.text.characters import Offsets, is_ideographic


def usual_space_after(sentence: str) -> str:
    """Return what stands between a sentence and the next in a paragraph."""
    return "" if sentence and is_ideographic(sentence[-1]) else " "


def as_unspaced_text(words: Iterable[str]) -> tuple[str, list[Offsets]]:
    """Return the words as a text, with spaces only between Latin ones, and where each lies."""
    parts = []
    offsets = []
    length = 0
    previous = ""
    for word in words:
        junction = previous[-1:] + word[:1]
        if len(junction) == 2 and junction.isascii() and junction.isalnum():
            parts.append(" ")
            length += 1
        offsets.append((length, length + len(word)))
        parts.append(word)
        length += len(word)
        previous = word
    return "".join(parts), offsets
