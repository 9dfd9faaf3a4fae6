"""The parts of networks: recurrent cells, and the contexts that are built from them."""
