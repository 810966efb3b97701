"""The lines that divide the log of a crash or a hang."""

LAST_STEP = "--- its last step began here ---\n"
STACK = "--- where it was (most recent call last) ---\n"
PRINTED = "It last printed:"
