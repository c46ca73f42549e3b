"""The REST API."""

REST_FRAMEWORK = {
    # REMOTE_ADDR is rewritten once, from trusted proxies only.
    "NUM_PROXIES": 0,
}
