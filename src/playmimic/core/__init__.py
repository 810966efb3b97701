"""The words that every other part shares: specs, steps, games, players and errors."""
