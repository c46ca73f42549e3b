"""The history of each site's lobsite.toml."""
