"""The recording format: one SQLite file for each match."""
