"""What went wrong in a run, where, and whose fault it is."""
