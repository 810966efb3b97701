"""Likeness and the verdict: arrays in, dataclasses out."""
