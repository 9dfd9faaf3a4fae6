"""Finding the words of a text: the best path, or every candidate."""
