"""Tables with a sentence in each row: whether a file is one, and where its texts and labels are."""

from zengo.corpus.detect import names
from zengo.corpus.detect.comparisons import repeats_words
from zengo.corpus.detect.dialects import share
from zengo.corpus.detect.profiles import Column, is_list
from zengo.corpus.detect.sheet import Grid
from zengo.corpus.read_options import ReadOptions

#: Without a header to say so, a column holds texts if most have at least this many words.
_LEAST_WORDS = 3


def holds_sentences(grid: Grid, options: ReadOptions) -> bool:
    """Tell whether each row is a whole sentence, and not one token."""
    is_table = bool(grid.names) or (grid.width > 1 and grid.regularity >= 0.5)
    if grid.dialect.separator == " " or not is_table:
        return False
    if options.whole_sequence:
        # Two fields without a header are labelled lines, whose texts may hold the separator.
        is_wide = grid.width > 2 and grid.regularity > 0.95
        return bool(grid.names) or is_wide or options.names_columns
    words = _named_words(grid, options)
    if _has_short_labelled_texts(grid, words):
        return True
    if words is not None:
        has_lists = any(x.has_lists and names.is_known(x.name) for x in grid.columns)
        return words.has_sentences or has_lists
    if any(column.has_span_labels for column in grid.columns if not column.has_sentences):
        return False
    texts = [column for column in grid.columns if column.has_sentences]
    if not texts:
        return False
    first, *others = texts
    if first.has_lists or any(_lines_up(first, other) for other in others):
        return True
    are_long = share(len(text.split()) >= _LEAST_WORDS for text in first.values) > 0.5
    return are_long and not grid.has_sentences_of_rows


def _has_short_labelled_texts(grid: Grid, words: Column | None) -> bool:
    """Tell whether, though most texts may be one word, the others have a label for each word."""
    if grid.has_sentences_of_rows:
        return False
    if words is not None:
        labels = [column for column in grid.columns if names.LABELS.fullmatch(column.name)]
        return any(_always_lines_up(words, column) for column in labels)
    if grid.width != 2:
        return False
    first, last = grid.columns
    return _always_lines_up(first, last) and not repeats_words(last, first)


def text_and_labels(grid: Grid, options: ReadOptions) -> tuple[Column | None, Column | None]:
    """Return the columns of the texts and of the labels, as far as only their values show them.

    Either is None if its name shows it, as a key's does in JSON, or if there is no such column.
    """
    text = _named_words(grid, options)
    is_named = text is not None
    if text is None:
        texts = [column for column in grid.columns if column.has_sentences] or grid.columns
        paired = [x for x in texts if any(_lines_up(x, other) for other in texts if other is not x)]
        text = paired[0] if paired else max(texts, key=lambda x: sum(map(len, x.values)))
    others = [column for column in grid.columns if column is not text]
    usual = names.CLASS if options.whole_sequence else names.LABELS
    if any(usual.fullmatch(x.name) or (x.name and x.has_lists and is_named) for x in others):
        labels = []
    elif options.whole_sequence:
        classes = [x for x in others if not (x.has_sentences or x.counts_up or x.is_constant)]
        known = [column for column in classes if column.share_of(options.known_labels) > 0.5]
        labels = sorted(known or classes, key=lambda column: column.distinct)[:1]
    else:
        labels = [column for column in others if _lines_up(text, column)][-1:]
    return None if is_named else text, labels[0] if labels else None


def _named_words(grid: Grid, options: ReadOptions) -> Column | None:
    wanted = (options.word_column or "").lower()
    for column in grid.columns:
        if wanted and wanted in (column.name.lower(), str(column.number + 1)):
            return column
    number = names.first_named(grid.names, names.WORDS, names.TEXT)
    return None if number is None else grid.columns[number]


def _lines_up(tokens: Column, labels: Column) -> bool:
    """Tell whether one column has an item for each of another's, in most rows."""
    pairs = zip(tokens.values, labels.values, strict=True)
    matches = (is_list(y) or len(x.split()) == len(y.split()) > 1 for x, y in pairs)
    return share(matches) > 0.5 or _always_lines_up(tokens, labels)


def _always_lines_up(tokens: Column, labels: Column) -> bool:
    """Tell whether two columns have as many items in every row, and several in some."""
    lengths = [len(value.split()) for value in tokens.values]
    return max(lengths, default=0) > 1 and lengths == [len(x.split()) for x in labels.values]
