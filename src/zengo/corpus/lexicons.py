"""Pronouncing dictionaries: CMUdict, tab-separated IPA and the NETtalk corpus."""

import re
import unicodedata
from collections.abc import Iterator

from zengo.base.errors import InputError
from zengo.base.modelfile import FilePath
from zengo.corpus.source import Source

Entry = tuple[str, list[str]]
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_COMMENT = re.compile(r";;;|##|#\s|#$")
_NETTALK = re.compile(r"([a-z]+)\t(\S+)\t(?:[012<>]+\t)?\s*[012]\s*")
_HEADING = re.compile(
    r"(word|spelling|orth\w*|graphemes?)\W+(pron\w*|phon\w*|ipa|trans\w*)\W*", re.I
)
_BRACKETED = re.compile(r"/([^/]+)/|\[([^]]+)\]")
_NUMBER = re.compile(r"\d*\.\d+|\d+")
_TIES, _STRESS = "\u0361\u035c", "ˈˌ"


def read_lexicon(path: FilePath, *, encoding: str = "utf-8") -> list[Entry]:
    """Each word with a list of its phonemes; a word recurs for each of its variants."""
    with Source(path, encoding) as source:
        lines = [(n, x.strip(" \t")) for n, x in source.lines() if x.strip(" \t,;")]
    if sum(bool(_NETTALK.fullmatch(line)) for _, line in lines[:200]) > len(lines[:200]) / 2:
        entries = [*_nettalk(lines, source)]
    else:
        entries = [*_plain([x for x in lines if not _COMMENT.match(x[1])], source)]
    if not entries:
        raise InputError(f"{source.name}: the file has no words")
    return entries


def _nettalk(lines: list[tuple[int, str]], source: Source) -> Iterator[Entry]:
    begun = False
    for number, line in lines:
        if found := _NETTALK.fullmatch(line):
            begun = True
            yield found[1], [*found[2].replace("-", "")]
        elif begun:  # What comes before the first entry is its notice.
            raise InputError(f"{source.place(number)}: this is not an entry of the NETtalk corpus")


def _plain(lines: list[tuple[int, str]], source: Source) -> Iterator[Entry]:
    lines = lines[bool(lines and _HEADING.fullmatch(lines[0][1])) :]
    sample = [line for _, line in lines[:: len(lines) // 500 + 1]]
    marks = (
        x for x in "\t;," if sum(x in line.split(" ")[0] for line in sample) > 0.7 * len(sample)
    )
    separator = "\t" if sum("\t" in line for line in sample) > len(sample) / 2 else next(marks, " ")
    rows = [(number, *_fields(line, separator)) for number, line in lines]
    spaced = sum(" " in each for _, _, variants in rows for each in variants) > len(rows) / 2
    for number, word, variants in rows:
        if not word or not variants:
            raise InputError(f"{source.place(number)}: this is not a word and its phonemes")
        for each in variants:
            whole = spaced or (each.isascii() and each.isupper())
            yield word, each.split() if whole else _ipa_symbols(each)


def _fields(line: str, separator: str) -> tuple[str, list[str]]:
    word, _, rest = (line.replace("\t", " ") if separator == " " else line).partition(separator)
    if separator != " ":
        word, rest = (
            x[1:-1] if len(x) > 2 and x[0] == x[-1] == '"' else x
            for x in (word, rest.strip(" " + separator))
        )
        # Some lexicons give probabilities before the phonemes.
        rest = next((x for x in rest.split("\t") if x.strip() and not _NUMBER.fullmatch(x)), "")
    rest = re.sub(r"\s+#\s.*", "", rest).strip()
    variants = [a or b for a, b in _BRACKETED.findall(rest)] if rest[:1] in "/[" else [rest]
    return _VARIANT.sub("", word.strip()), [x.strip() for x in variants if x.strip()]


def _ipa_symbols(text: str) -> list[str]:
    """A letter keeps its diacritics, length marks and whatever is tied to it."""
    symbols: list[str] = []
    for letter in text.replace(" ", "").replace(".", ""):
        clings = unicodedata.category(letter) in ("Mn", "Lm", "Sk") and letter not in _STRESS
        if symbols and (clings or symbols[-1][-1] in _TIES):
            symbols[-1] += letter
        else:
            symbols.append(letter)
    return symbols
