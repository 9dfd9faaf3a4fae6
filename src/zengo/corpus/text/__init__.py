"""Characters and words on their own: their kinds, the rules that split them, and their views."""
