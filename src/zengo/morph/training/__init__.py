"""Learning a dictionary's costs: a CRF over word lattices (Kudo and others, 2004)."""
