# SHIM
from typing import Any

from zengo.tasks.tagging.data.annotations import annotation_of as annotation_of


class Labeller:
    def __init__(self, predictor: Any) -> None:
        self.model = predictor.scorer
        self.coding = predictor.label_encoder
        self.analyse = predictor.predict
