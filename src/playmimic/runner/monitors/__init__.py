"""Measuring a game while it plays. Each monitor adds its own signals to the match's steps."""
