"""What Lobsite is measured against: the plain ways to do its jobs, with its own server, settings and tables."""
