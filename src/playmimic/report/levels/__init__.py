"""What `levels rate` leaves: a page, JSON and CSV."""
