"""Files in, and text or JSON records out. Tagging sentences in memory never imports this."""
