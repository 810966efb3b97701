"""Learning from the features of each move. None of it needs PyTorch."""
