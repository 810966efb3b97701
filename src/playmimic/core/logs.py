"""The lines that divide the log of a crash or a hang."""

LAST_STEP = "--- printed in its last step ---\n"
STACK = "--- where it was (most recent call last) ---\n"
PRINTED = "It last printed:"
