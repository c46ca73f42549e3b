"""The task that fits a site's model to its lessons."""


def refit(site_id: int) -> None:
    """Lessons wait in their rows for the model that reads them."""
