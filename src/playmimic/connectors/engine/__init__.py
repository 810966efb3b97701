"""A game whose engine speaks the lock-step protocol of docs/reference/protocol.md."""
