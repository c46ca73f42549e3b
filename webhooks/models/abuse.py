"""Reports of unwanted webhooks."""
