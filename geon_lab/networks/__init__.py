"""The dissertation's neural networks, with gradients derived by hand."""
