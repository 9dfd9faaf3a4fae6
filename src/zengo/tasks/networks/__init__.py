"""Jobs done by neural networks. PyTorch is imported only when one is trained or loaded."""
