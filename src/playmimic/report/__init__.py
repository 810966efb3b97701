"""What a playtest leaves for people and for programs."""
