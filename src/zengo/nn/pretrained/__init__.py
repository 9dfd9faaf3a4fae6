"""Pretrained text and image encoders. These modules need the package transformers."""


# SHIM: everything from here on.
# ruff: noqa
# mypy: ignore-errors
def __getattr__(name):
    if name not in ("Subwords", "TextEncoder"):
        raise AttributeError(name)
    from zengo.nn.pretrained import text_encoder

    return getattr(text_encoder, name)
