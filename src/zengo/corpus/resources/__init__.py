"""Files that models read and that are no labelled corpus: lexicons, pairs, vectors and images."""
