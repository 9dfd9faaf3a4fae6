"""Linear-chain conditional random fields over sparse features."""
