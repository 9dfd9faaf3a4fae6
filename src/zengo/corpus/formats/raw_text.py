"""Raw text, of which each line is one sequence."""

from zengo.base.errors import InputError
from zengo.corpus.detect.profiles import Column, has_alphanumeric
from zengo.corpus.detect.samples import most, share
from zengo.corpus.detect.sheet import Sheet, sheet_of
from zengo.corpus.formats.base import Format
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.parsed_chunk import ParsedChunk, ParsedLines
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.text.characters import unspaced_length
from zengo.spans.scheme import OUTSIDE

_SAMPLE_LINES = 200
#: A token may have spaces in it, but not so many words as this.
_WORDS_OF_A_TEXT = 6
#: So few lines may have one width, or a word that is also a tag, by chance.
_FEW_LINES = 4
#: A line of more words than this is as likely a sentence as a row of tags.
_FEW_COLUMNS = 3
#: Tokens seldom have a space, or several words of an unspaced script, on this share of the lines.
_RARE_SHARE = 0.25


class RawText(Format):
    """Text to tag. It has no labels, so it is refused wherever those are required."""

    name = "text"
    description = "raw text, a sequence on each line"

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        """Tell whether each line is a text, and not a token with its columns."""
        if options.whole_sequence:
            return True
        sheet = sheet_of(head, options)
        if not sheet.rows or sheet.header or options.names_columns:
            return False
        if sheet.dialect.separator == "\t" and sheet.width > 1:
            return False
        has_labels = any(_holds_labels(column, sheet, options) for column in sheet.columns)
        if has_labels and sheet.has_even_columns:
            return False
        if sheet.regularity <= 0.5:  # The lines have all kinds of lengths.
            return True
        if all(column.is_numeric for column in sheet.columns):  # They are frames.
            return False
        if options.labelled and options.known_labels:  # A text could not be scored.
            return False
        if sheet.width == 1:
            return _has_several_tokens_a_line(sheet, options)
        return not _has_columns_of_tags(sheet, options)

    def __init__(self, head: Head, options: ReadOptions) -> None:
        if not options.labelled:
            return
        if options.whole_sequence:
            label = "a label of the model's" if options.known_labels else "a label"
            raise InputError(f"{head.name}: each line needs {label}, a tab and a text")
        message = f"{head.name}: this is raw text, which has no labels"
        if options.format == "auto":
            message += "; if it has a token on each line, give --format columns"
        raise InputError(message)

    def parse(self, chunk: Chunk) -> ParsedChunk:
        """Return the lines, blank ones included."""
        return ParsedLines(chunk.text_lines(), chunk.placer())


def _holds_labels(column: Column, sheet: Sheet, options: ReadOptions) -> bool:
    """Tell whether a column has the model's labels, or any span labels."""
    # Tags such as "," and "$" are also words of any text.
    telling = {label for label in options.known_labels if has_alphanumeric(label)}
    widest_row = (options.inputs or 1) + 2  # The inputs, a gold label and a predicted one.
    is_short_text = len(sheet.rows) <= _FEW_LINES and sheet.width > widest_row
    if column.is_mostly(telling) and not is_short_text:
        return True
    # A word such as "U-Boat" has the shape of a span label too.
    has_outside = OUTSIDE in column.counts or "<other>" in column.counts
    is_sure = has_outside or sheet.has_sentences_of_rows or not options.known_labels
    return column.has_labels and is_sure


def _has_several_tokens_a_line(sheet: Sheet, options: ReadOptions) -> bool:
    """Tell whether lines that mostly have one field are texts all the same."""
    lines = [" ".join(row) for row in sheet.rows[:_SAMPLE_LINES]]
    if share(" " in line for line in lines) > _RARE_SHARE:
        return True
    tokeniser = options.tokeniser
    has_a_text = any(len(line.split()) >= _WORDS_OF_A_TEXT for line in lines)
    if (has_a_text or tokeniser.has_dictionary) and not sheet.has_sentences_of_rows:
        return True
    are_several = [len(each) > 1 or tokeniser.is_unsplit(each) for each in tokeniser.split(lines)]
    if most(map(unspaced_length, lines)):
        return share(are_several) > _RARE_SHARE
    return most(are_several)


def _has_columns_of_tags(sheet: Sheet, options: ReadOptions) -> bool:
    """Tell whether lines that all have the same few words are rows."""
    first = sheet.columns[0]
    last = sheet.columns[-1]
    # Just the model's inputs, or numbered tokens such as "1 Anna".
    if sheet.width == options.inputs or (first.first_position and sheet.has_sentences_of_rows):
        return True
    if sheet.dialect.separator != " " and not options.known_labels:
        return True
    has_few_values = 2 * min(first.distinct_count, last.distinct_count) <= len(sheet.rows)
    if options.known_labels:  # They would be another model's labels, which blank lines must show.
        return sheet.has_sentences_of_rows and (has_few_values or last.has_tag_shape)
    is_narrow = sheet.width <= _FEW_COLUMNS
    is_short = len(sheet.rows) <= _FEW_LINES
    if last.has_tag_shape or first.has_tag_shape or has_few_values:
        return is_narrow or not is_short  # "Anna NNP", but not one line of "we all love NY".
    return is_narrow and (is_short or sheet.has_sentences_of_rows)  # "Anna noun".
