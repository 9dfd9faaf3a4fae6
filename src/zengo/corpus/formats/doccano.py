"""doccano's export. Nothing in it marks a text that no one has looked at."""

from typing import Any

from zengo.corpus.detect.offsets import UTF16
from zengo.corpus.formats.json_lines import ToolExport
from zengo.corpus.formats.shared.json_records import first_records
from zengo.corpus.io.source import Head
from zengo.corpus.read_options import ReadOptions


class Doccano(ToolExport):
    """Its records need no translation, but its editor counts offsets as JavaScript does."""

    name = "doccano"
    tool = "doccano"

    @classmethod
    def is_tools_record(cls, fields: dict[str, Any]) -> bool:
        """Tell whether a record has doccano's own keys, or an id and spans as it writes them."""
        if _has_doccanos_keys(fields):
            return True
        spans = fields.get("label") or fields.get("entities")
        if "id" not in fields or not isinstance(spans, list) or not spans:
            return False
        if isinstance(spans[0], dict):
            return "start_offset" in spans[0]
        return "label" in fields and isinstance(spans[0], list)

    def __init__(self, head: Head, options: ReadOptions) -> None:
        # Anyone may write an id and a list of triples, so those alone do not show the editor.
        is_sure = options.format == self.name or any(map(_has_doccanos_keys, first_records(head)))
        self.default_unit = UTF16 if is_sure else None
        super().__init__(head, options)


def _has_doccanos_keys(fields: dict[str, Any]) -> bool:
    return "Comments" in fields or "annotation_approver" in fields
