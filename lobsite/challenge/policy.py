"""What the widget needs of a page's Content-Security-Policy."""

# It fetches its challenge, solves it in workers made from blobs, and adds a <style> element.
WIDGET_SOURCES = {
    "script-src": ["'self'"],
    "connect-src": ["'self'"],
    "worker-src": ["blob:"],
    "style-src": ["'self'", "'unsafe-inline'"],
}
