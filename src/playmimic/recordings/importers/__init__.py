"""Reading the recordings of other programs."""
