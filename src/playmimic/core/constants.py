"""Defaults, and names that stored files hold. Nothing is imported, so that --help is quick."""

DEFAULT_MATCHES = 20
DEFAULT_MAX_STEPS = 100_000  # where neither the game nor the call limits a match
EXPLORE_MINUTES = 5
HANG_SECONDS = 30.0

PERSON = "person"  # the player who is neither a script nor a bot
DEFAULTS_FILE = "playmimic.toml"
ACCEPTED_FILE = "accepted-findings.txt"

# The lines that divide the log of a crash or a hang.
LAST_STEP = "--- its last step began here ---\n"
STACK = "--- where it was (most recent call last) ---\n"
PRINTED = "It last printed:"
SEARCH_STEPS = 80_000  # at most, in each level that is rated
PATIENCE = 1000  # moves that a typical planner plays or thinks through
