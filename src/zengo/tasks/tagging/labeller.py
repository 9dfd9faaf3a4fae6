# SHIM
from typing import Any


class Labeller:
    def __init__(self, predictor: Any) -> None:
        self.coding = predictor.label_encoder
        self.analyse = predictor.predict
