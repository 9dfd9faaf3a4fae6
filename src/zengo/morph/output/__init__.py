"""Writing analyses: MeCab's output formats, JSON Lines and SVG."""
