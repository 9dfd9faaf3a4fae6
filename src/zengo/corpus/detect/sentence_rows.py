"""Tables with a sentence in each row: whether a file is one, and where its texts and labels are."""

from zengo.corpus.detect import names
from zengo.corpus.detect.comparisons import repeats_words
from zengo.corpus.detect.profiles import Column, is_list
from zengo.corpus.detect.samples import most
from zengo.corpus.detect.sheet import Sheet
from zengo.corpus.read_options import ReadOptions

#: Without a header to say so, a column holds texts if most have at least this many words.
_LEAST_WORDS = 3
#: Separators within texts make rows uneven, so rows that are this even have true columns.
_LEAST_REGULARITY = 0.95


def holds_sentences(sheet: Sheet, options: ReadOptions) -> bool:
    """Tell whether each row is a whole sentence, and not one token."""
    is_table = bool(sheet.header) or sheet.has_even_columns
    if sheet.dialect.separator == " " or not is_table:
        return False
    if options.whole_sequence:
        # Two fields without a header are labelled lines, whose texts may hold the separator.
        is_wide = sheet.width > 2 and sheet.regularity > _LEAST_REGULARITY
        return bool(sheet.header) or is_wide or options.names_columns

    columns = sheet.columns
    words = _named_words(sheet, options)
    if _has_short_labelled_texts(sheet, words):
        return True
    if words is not None:
        has_lists = any(column.has_lists and names.is_known(column.name) for column in columns)
        return words.has_sentences or has_lists
    if any(column.has_span_labels for column in columns if not column.has_sentences):
        return False
    texts = [column for column in columns if column.has_sentences]
    if not texts:
        return False
    first, *others = texts
    if first.has_lists or any(_lines_up(first, other) for other in others):
        return True
    are_long = most(len(text.split()) >= _LEAST_WORDS for text in first.values)
    return are_long and not sheet.has_sentences_of_rows


def text_and_labels(sheet: Sheet, options: ReadOptions) -> tuple[Column | None, Column | None]:
    """Return the columns of the texts and of the labels, as far as only their values show them.

    Either is None if its name shows it, as a key's does in JSON, or if there is no such column.
    """
    named_text = _named_words(sheet, options)
    text = named_text or _likely_text(sheet.columns)
    others = [column for column in sheet.columns if column is not text]

    label_name = names.CLASS if options.whole_sequence else names.LABELS
    has_named_labels = any(label_name.fullmatch(column.name) for column in others)
    has_named_lists = any(column.name and column.has_lists for column in others)
    if has_named_labels or (named_text is not None and has_named_lists):
        labels = None
    elif options.whole_sequence:
        labels = _likely_class(others, options)
    else:
        labels = next((column for column in reversed(others) if _lines_up(text, column)), None)
    return (text if named_text is None else None), labels


def _named_words(sheet: Sheet, options: ReadOptions) -> Column | None:
    """Return the column of words or texts that the user or the header names."""
    for column in sheet.columns:
        if options.word_column and column.is_called(options.word_column):
            return column
    number = names.words_or_text(sheet.header)
    return None if number is None else sheet.columns[number]


def _likely_text(columns: list[Column]) -> Column:
    """Return the first column of texts that another lines up with, or else the longest."""
    texts = [column for column in columns if column.has_sentences] or columns
    for text in texts:
        if any(_lines_up(text, other) for other in texts if other is not text):
            return text
    return max(texts, key=lambda column: sum(map(len, column.values)))


def _likely_class(columns: list[Column], options: ReadOptions) -> Column | None:
    """Return the column with the fewest values that could each label a whole text."""
    candidates = [
        column
        for column in columns
        if not (column.has_sentences or column.counts_up or column.is_constant)
    ]
    known = [column for column in candidates if column.is_mostly(options.known_labels)]
    return min(known or candidates, key=lambda column: column.distinct_count, default=None)


def _has_short_labelled_texts(sheet: Sheet, words: Column | None) -> bool:
    """Tell whether, though most texts may be one word, the others have a label for each word."""
    if sheet.has_sentences_of_rows:
        return False
    if words is not None:
        labels = [column for column in sheet.columns if names.LABELS.fullmatch(column.name)]
        return any(_always_lines_up(words, column) for column in labels)
    if sheet.width != 2:
        return False
    first, last = sheet.columns
    return _always_lines_up(first, last) and not repeats_words(last, first)


def _lines_up(texts: Column, labels: Column) -> bool:
    """Tell whether one column has an item for each of another's, in most rows."""
    matches = (
        is_list(cell) or len(text.split()) == len(cell.split()) > 1
        for text, cell in zip(texts.values, labels.values, strict=True)
    )
    return most(matches) or _always_lines_up(texts, labels)


def _always_lines_up(texts: Column, labels: Column) -> bool:
    """Tell whether two columns have as many items in every row, and several in some."""
    lengths = [len(text.split()) for text in texts.values]
    if max(lengths, default=0) <= 1:
        return False
    return lengths == [len(cell.split()) for cell in labels.values]
