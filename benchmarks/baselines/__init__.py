"""What intake is measured against: plain views, on Lobsite's own web server, database settings and tables."""
