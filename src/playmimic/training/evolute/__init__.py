"""EVOLUTE: a classifier for buttons and choices beside an energy model for axes."""
