"""The games that come with playmimic. They use only what any game may."""
