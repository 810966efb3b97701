"""The policy networks: encoders, a head for the switches, and a head for the axes."""
