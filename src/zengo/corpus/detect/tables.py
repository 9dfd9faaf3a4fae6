"""Tables with a sentence in each row: whether a file is one, and where its texts and labels are."""

from zengo.corpus.detect import names
from zengo.corpus.detect.dialects import share
from zengo.corpus.detect.grid import Grid
from zengo.corpus.detect.profiles import Column, is_list
from zengo.corpus.options import ReadOptions

#: Without a header to say so, a column holds texts if most have at least this many words.
_LEAST_WORDS = 3


def holds_sentences(grid: Grid, options: ReadOptions) -> bool:
    if (
        grid.dialect.separator == " "
        or grid.width < 2
        or (grid.regularity < 0.5 and not grid.names)
    ):
        return False
    if options.whole_sequence:
        # Two fields without a header are labelled lines, whose texts may hold the separator.
        return (
            bool(grid.names) or (grid.width > 2 and grid.regularity > 0.95) or options.names_columns
        )
    words = _named_words(grid, options)
    if words is not None:
        return words.has_sentences or any(
            x.has_lists and names.is_known(x.name) for x in grid.columns
        )
    if any(column.has_span_labels for column in grid.columns if not column.has_sentences):
        return False
    texts = [column for column in grid.columns if column.has_sentences]
    return bool(texts) and (
        texts[0].has_lists
        or any(_lines_up(texts[0], other) for other in texts[1:])
        or (
            share(len(x.split()) >= _LEAST_WORDS for x in texts[0].values) > 0.5
            and not grid.has_sentences_of_rows
        )
    )


def text_and_labels(grid: Grid, options: ReadOptions) -> tuple[Column | None, Column | None]:
    """Return the columns of the texts and of the labels, where their names do not show them."""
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
    return share(is_list(y) or len(x.split()) == len(y.split()) > 1 for x, y in pairs) > 0.5
