"""What spaCy's `Doc.to_json` gives, and the JSON that spaCy 2 trained on."""

from dataclasses import replace
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.detect.keys import list_at
from zengo.corpus.formats.json_lines import ToolExport
from zengo.corpus.formats.shared.json_records import first_records
from zengo.corpus.formats.shared.records import NormalisedRecord
from zengo.corpus.io.source import Head
from zengo.corpus.read_options import ReadOptions

_TOKEN_ATTRIBUTES = "tag", "pos", "morph", "lemma", "dep", "ner"


class Spacy(ToolExport):
    """The labels are the entities, unless `--column` names a span group or a token attribute."""

    name = "spacy"
    tool = "spaCy"

    @classmethod
    def is_tools_record(cls, fields: dict[str, Any]) -> bool:
        """Tell whether a record has spaCy's keys, or tokens that have offsets and no text."""
        tokens = list_at(fields, "tokens")
        has_bare_tokens = bool(tokens) and isinstance(tokens[0], dict) and "text" not in tokens[0]
        return has_bare_tokens or "ents" in fields or "paragraphs" in fields

    def __init__(self, head: Head, options: ReadOptions) -> None:
        self._has_entities = any("ents" in fields for fields in first_records(head))
        super().__init__(head, options)

    def unpack(self, fields: dict[str, Any]) -> list[dict[str, Any]]:
        """Return a record for each sentence of one of spaCy 2's documents."""
        if "paragraphs" not in fields:
            return [fields]
        try:
            return [
                _sentence_record(sentence["tokens"])
                for paragraph in fields["paragraphs"]
                for sentence in paragraph["sentences"]
            ]
        except (TypeError, KeyError, AttributeError):
            raise InputError(
                '"paragraphs" must have "sentences" of "tokens", as spaCy 2 wrote them'
            ) from None

    def key_options(self) -> ReadOptions:
        """Return the options, with a token attribute that the model remembers as the column."""
        remembered = self.options.layout.column
        if not self.options.column and remembered in _TOKEN_ATTRIBUTES:
            return replace(self.options, column=remembered)
        return self.options

    def normalise(self, fields: dict[str, Any]) -> NormalisedRecord:
        """Return a record with the wanted attribute or span group under a key of its own."""
        record = super().normalise(fields)
        normalised = dict(record.fields)
        groups = normalised.pop("spans") if isinstance(normalised.get("spans"), dict) else {}
        wanted = self.options.column or self.options.layout.column or ""
        tokens = list_at(normalised, "tokens")
        is_attribute = wanted in _TOKEN_ATTRIBUTES and wanted not in normalised
        if is_attribute and all(isinstance(token, dict) for token in tokens):
            normalised[wanted] = [token.get(wanted) for token in tokens]
        elif wanted in groups:
            normalised[wanted] = groups[wanted]
        elif not self._has_entities and len(groups) == 1:
            [normalised["spans"]] = groups.values()
        elif not self._has_entities and groups and self.options.labelled:
            raise InputError(f"name one of the span groups with --column: {', '.join(groups)}")
        else:
            count = sum(len(spans) for spans in groups.values() if isinstance(spans, list))
            return record._replace(fields=normalised, left_out=["grouped span"] * count)
        return record._replace(fields=normalised)


def _sentence_record(tokens: list[dict[str, Any]]) -> dict[str, Any]:
    """Return a sentence of spaCy 2's as a record with a list for each attribute."""
    record: dict[str, Any] = {"tokens": [token["orth"] for token in tokens]}
    for name in _TOKEN_ATTRIBUTES:
        if any(name in token for token in tokens):
            key = "entities" if name == "ner" else name
            record[key] = [token.get(name) for token in tokens]
    return record
