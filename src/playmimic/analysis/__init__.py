"""Measures of play: arrays in, dataclasses out."""
