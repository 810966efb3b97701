"""A game whose engine speaks playmimic's lock-step protocol. docs/protocol.md is the standard."""
