"""Finding, opening and trying games, and the games that come with playmimic."""
