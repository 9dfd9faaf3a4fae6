"""Japanese morphological analysis with MeCab dictionaries."""
