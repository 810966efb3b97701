"""Training. The only part that imports PyTorch."""
