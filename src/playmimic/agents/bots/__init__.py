"""The bot file, and playing it with ONNX Runtime and NumPy."""
