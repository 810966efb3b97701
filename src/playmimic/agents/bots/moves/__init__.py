"""Bots that weigh the features of each move: `choice` and `q-mimic`."""
