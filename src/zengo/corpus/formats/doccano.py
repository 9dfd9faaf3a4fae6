"""doccano's export. Nothing in it marks a text that no one has looked at."""

from typing import Any

from zengo.corpus.detect.offsets import UTF16
from zengo.corpus.formats.json_lines import JsonLines


class Doccano(JsonLines):
    """Its records need no translation, but its editor counts offsets as JavaScript does."""

    name = "doccano"
    tool = "doccano"
    default_unit = UTF16

    @classmethod
    def is_own(cls, fields: dict[str, Any]) -> bool:
        if "Comments" in fields or "annotation_approver" in fields:
            return True
        spans = fields.get("label") or fields.get("entities")
        if "id" not in fields or not isinstance(spans, list) or not spans:
            return False
        if isinstance(spans[0], dict):
            return "start_offset" in spans[0]
        return "label" in fields and isinstance(spans[0], list)
