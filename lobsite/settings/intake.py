"""Visitors' posts and their uploads."""

from lobsite.settings import environment

TRUSTED_PROXIES = environment.networks("LOBSITE_TRUSTED_PROXIES", "127.0.0.0/8,::1")
RATE_LIMIT = environment.count("LOBSITE_RATE_LIMIT", 30)
