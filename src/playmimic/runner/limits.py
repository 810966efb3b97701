"""Limits that the command line's help shows too. Nothing is imported, so that help is quick."""

HANG_SECONDS = 30.0
ENDLESS = 100_000  # steps after which a match is ended, where nothing else sets a limit
MATCHES = 20
