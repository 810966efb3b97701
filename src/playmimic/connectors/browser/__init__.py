"""A web game in Chromium, on a virtual clock. `scripts` holds what runs inside its page."""
