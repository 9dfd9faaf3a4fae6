"""Pronouncing dictionaries: CMUdict, tab-separated IPA and the NETtalk corpus."""

import re
import unicodedata
from collections.abc import Iterator

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.detect import lexicons
from zengo.corpus.detect.dialects import fields_in
from zengo.corpus.io.files import Encoding
from zengo.corpus.io.source import Source

#: A word and its phonemes.
LexiconEntry = tuple[str, list[str]]

_VARIANT_NUMBER = re.compile(r"(?<=.)\(\d+\)$")
_COMMENT_LINE = re.compile(r";;;|##|#\s|#$")
_TRAILING_COMMENT = re.compile(r"\s+#\s.*")
_BRACKETED = re.compile(r"/([^/]+)/|\[([^]]+)\]")
_HTK_OUTPUT = re.compile(r"^\[[^]]*\]\s+(?=[^\s,/[])")  # What a recogniser prints for the word.
_TIES = "\u0361\u035c"
_STRESS_MARKS = "ˈˌ"
#: Unicode's categories of combining marks, modifier letters and modifier symbols.
_MODIFIER_CATEGORIES = "Mn", "Lm", "Sk"
#: A file has spaces between its phonemes if this share of its entries show them.
_LEAST_SPACED_SHARE = 0.25


def read_lexicon(path: FilePath, *, encoding: Encoding = "utf-8") -> list[LexiconEntry]:
    """Read a pronouncing dictionary, in whichever of the usual layouts it has.

    Parameters
    ----------
    path : path
        The file, or "-" for standard input. Each line has a word and then its phonemes, with
        spaces between them or as unspaced IPA.
    encoding : str or mapping, default="utf-8"
        The file's encoding, as for `read`.

    Returns
    -------
    list of (str, list of str)
        Each word with its phonemes. A word comes again for each of its variants.
    """
    with Source(path, encoding) as source:
        lines = {
            number: line.strip(" \t") for number, line in source.lines() if line.strip(" \t,;")
        }
    if lexicons.is_nettalk(list(lines.values())):
        entries = list(_nettalk_entries(lines, source))
    else:
        entries = list(_entries(_without_header_and_comments(lines), source))
    if not entries:
        raise InputError(f"{source.name}: the file has no words")
    return entries


def _nettalk_entries(lines: dict[int, str], source: Source) -> Iterator[LexiconEntry]:
    """Yield the entries of the NETtalk corpus, in which "-" stands for a silent letter."""
    has_begun = False
    for number, line in lines.items():
        entry = lexicons.NETTALK_ENTRY.fullmatch(line)
        if entry:
            has_begun = True
            yield entry["word"], list(entry["phonemes"].replace("-", ""))
        elif has_begun:  # What comes before the first entry is its notice.
            raise InputError(f"{source.place(number)}: this is not an entry of the NETtalk corpus")


def _without_header_and_comments(lines: dict[int, str]) -> dict[int, str]:
    lines = {number: line for number, line in lines.items() if not _COMMENT_LINE.match(line)}
    first = next(iter(lines), None)
    if first is not None and lexicons.HEADER.fullmatch(lines[first]):
        del lines[first]
    return lines


def _entries(lines: dict[int, str], source: Source) -> Iterator[LexiconEntry]:
    separator = lexicons.lexicon_separator(list(lines.values()))
    rows = [_word_and_rest(line, separator) for line in lines.values()]
    number_count = lexicons.leading_number_count([rest for _, rest in rows])
    variant_lists = [_variants(_after_numbers(rest, number_count)) for _, rest in rows]
    spaced_count = sum(" " in variant for variants in variant_lists for variant in variants)
    is_spaced = spaced_count > _LEAST_SPACED_SHARE * len(rows)
    for number, (word, _), variants in zip(lines, rows, variant_lists, strict=True):
        if not word or not variants:
            raise InputError(f"{source.place(number)}: this is not a word and its phonemes")
        for variant in variants:
            if is_spaced or (variant.isascii() and variant.isupper()):  # Capitals are ARPAbet.
                yield word, variant.split()
            else:
                yield word, _ipa_symbols(variant)


def _word_and_rest(line: str, separator: str) -> tuple[str, str]:
    """Return a line's word without the number of its variant, and the text of its phonemes."""
    if separator == " ":
        word, _, rest = line.replace("\t", " ").partition(" ")
    else:
        word, *fields = fields_in(line, separator)
        rest = lexicons.phonemes_among([field for field in fields if field])
    return _VARIANT_NUMBER.sub("", word.strip()), _TRAILING_COMMENT.sub("", rest).strip()


def _after_numbers(text: str, count: int) -> str:
    """Return a text without its first so many words, if those are numbers."""
    *numbers, rest = text.split(maxsplit=count) or [""]
    return rest if all(map(lexicons.NUMBER.fullmatch, numbers)) else text


def _variants(text: str) -> list[str]:
    """Return the pronunciations in a text, which are in brackets or have commas between them."""
    text = _HTK_OUTPUT.sub("", text)
    if text.startswith(("/", "[")):
        variants = [phonemic or phonetic for phonemic, phonetic in _BRACKETED.findall(text)]
    else:
        variants = text.split(", ")
    return [variant.strip() for variant in variants if variant.strip()]


def _ipa_symbols(text: str) -> list[str]:
    """Split unspaced IPA. A letter keeps its diacritics, its length and whatever is tied to it."""
    symbols: list[str] = []
    for letter in text.replace(" ", "").replace(".", ""):
        category = unicodedata.category(letter)
        is_modifier = category in _MODIFIER_CATEGORIES and letter not in _STRESS_MARKS
        if symbols and (is_modifier or symbols[-1][-1] in _TIES):
            symbols[-1] += letter
        else:
            symbols.append(letter)
    return symbols
