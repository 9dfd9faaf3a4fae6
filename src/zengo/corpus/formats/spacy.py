"""What spaCy's `Doc.to_json` gives, and the JSON that spaCy 2 trained on."""

from dataclasses import replace
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.detect.keys import first_of
from zengo.corpus.formats.json_lines import JsonLines, first_records
from zengo.corpus.formats.shared.records import Entry
from zengo.corpus.io.source import Head
from zengo.corpus.read_options import ReadOptions

_TOKEN_LABELS = "tag", "pos", "morph", "lemma", "dep", "ner"


class Spacy(JsonLines):
    """The labels are the entities, unless `--column` names a span group or a token attribute."""

    name = "spacy"
    tool = "spaCy"

    @classmethod
    def is_own(cls, fields: dict[str, Any]) -> bool:
        tokens = first_of(fields, ("tokens",), list)
        has_bare_tokens = bool(tokens) and isinstance(tokens[0], dict) and "text" not in tokens[0]
        return has_bare_tokens or "ents" in fields or "paragraphs" in fields

    def __init__(self, head: Head, options: ReadOptions) -> None:
        self._has_entities = any("ents" in fields for fields in first_records(head))
        super().__init__(head, options)

    def parts(self, fields: dict[str, Any]) -> list[dict[str, Any]]:
        if "paragraphs" not in fields:
            return [fields]
        try:
            sentences = [x["tokens"] for part in fields["paragraphs"] for x in part["sentences"]]
            return [_sentence_record(tokens) for tokens in sentences]
        except (TypeError, KeyError, AttributeError):
            raise InputError(
                '"paragraphs" must have "sentences" of "tokens", as spaCy 2 wrote them'
            ) from None

    def key_options(self) -> ReadOptions:
        remembered = self.options.layout.column
        return replace(
            self.options,
            column=self.options.column or (remembered if remembered in _TOKEN_LABELS else None),
        )

    def entry(self, fields: dict[str, Any]) -> Entry:
        entry = super().entry(fields)
        own = dict(entry.fields)
        groups = own.pop("spans") if isinstance(own.get("spans"), dict) else {}
        wanted = self.options.column or self.options.layout.column or ""
        tokens = first_of(own, ("tokens",), list) or []
        if (
            wanted in _TOKEN_LABELS
            and wanted not in own
            and all(isinstance(x, dict) for x in tokens)
        ):
            own[wanted] = [token.get(wanted) for token in tokens]
        elif wanted in groups:
            own[wanted] = groups[wanted]
        elif not self._has_entities and len(groups) == 1:
            [own["spans"]] = groups.values()
        elif not self._has_entities and groups and self.options.labelled:
            raise InputError(f"name one of the span groups with --column: {', '.join(groups)}")
        else:
            others = [
                span for spans in groups.values() if isinstance(spans, list) for span in spans
            ]
            return entry._replace(fields=own, left_out=["grouped span"] * len(others))
        return entry._replace(fields=own)


def _sentence_record(tokens: list[dict[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {"tokens": [token["orth"] for token in tokens]}
    for name in _TOKEN_LABELS:
        if any(name in token for token in tokens):
            record["entities" if name == "ner" else name] = [token.get(name) for token in tokens]
    return record
