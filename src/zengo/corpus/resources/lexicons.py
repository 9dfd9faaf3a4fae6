"""Pronouncing dictionaries: CMUdict, tab-separated IPA and the NETtalk corpus."""

import re
import unicodedata
from collections.abc import Iterator

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.detect import line_layouts as lists
from zengo.corpus.detect.dialects import fields_in
from zengo.corpus.io.files import Encoding
from zengo.corpus.io.source import Source

LexiconEntry = tuple[str, list[str]]
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_COMMENT = re.compile(r";;;|##|#\s|#$")
_BRACKETED = re.compile(r"/([^/]+)/|\[([^]]+)\]")
_HTK_OUTPUT = re.compile(r"^\[[^]]*\]\s+(?=[^\s,/[])")  # What a recogniser prints for the word.
_TIES, _STRESS = "\u0361\u035c", "ˈˌ"


def read_lexicon(path: FilePath, *, encoding: Encoding = "utf-8") -> list[LexiconEntry]:
    """Each word with a list of its phonemes; a word recurs for each of its variants."""
    with Source(path, encoding) as source:
        lines = [(n, x.strip(" \t")) for n, x in source.lines() if x.strip(" \t,;")]
    if lists.is_nettalk([line for _, line in lines]):
        entries = [*_nettalk(lines, source)]
    else:
        entries = [*_plain([x for x in lines if not _COMMENT.match(x[1])], source)]
    if not entries:
        raise InputError(f"{source.name}: the file has no words")
    return entries


def _nettalk(lines: list[tuple[int, str]], source: Source) -> Iterator[LexiconEntry]:
    begun = False
    for number, line in lines:
        if found := lists.NETTALK_ENTRY.fullmatch(line):
            begun = True
            yield found[1], [*found[2].replace("-", "")]
        elif begun:  # What comes before the first entry is its notice.
            raise InputError(f"{source.place(number)}: this is not an entry of the NETtalk corpus")


def _plain(lines: list[tuple[int, str]], source: Source) -> Iterator[LexiconEntry]:
    if lines and lists.LEXICON_HEADER.fullmatch(lines[0][1]):
        lines = lines[1:]
    separator = lists.lexicon_separator([line for _, line in lines])
    rows = [_word_and_rest(line, separator) for _, line in lines]
    numbers = lists.leading_numbers([rest for _, rest in rows])
    variants = [_variants(_after_numbers(rest, numbers)) for _, rest in rows]
    spaced = sum(" " in each for own in variants for each in own) > len(rows) / 4
    for (number, _), (word, _), own in zip(lines, rows, variants, strict=True):
        if not word or not own:
            raise InputError(f"{source.place(number)}: this is not a word and its phonemes")
        for each in own:
            whole = spaced or (each.isascii() and each.isupper())
            yield word, each.split() if whole else _ipa_symbols(each)


def _word_and_rest(line: str, separator: str) -> tuple[str, str]:
    if separator == " ":
        word, _, rest = line.replace("\t", " ").partition(" ")
    else:
        word, *fields = fields_in(line, separator)
        rest = lists.phonemes_among([field for field in fields if field])
    return _VARIANT.sub("", word.strip()), re.sub(r"\s+#\s.*", "", rest).strip()


def _after_numbers(text: str, count: int) -> str:
    *numbers, rest = text.split(maxsplit=count) or [""]
    return rest if all(map(lists.NUMBER.fullmatch, numbers)) else text


def _variants(text: str) -> list[str]:
    text = _HTK_OUTPUT.sub("", text)
    found = [a or b for a, b in _BRACKETED.findall(text)] if text[:1] in "/[" else text.split(", ")
    return [each.strip() for each in found if each.strip()]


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
