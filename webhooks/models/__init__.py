from webhooks.models import abuse
from webhooks.models.delivery import Attempt, Delivery, DeliveryStatus
from webhooks.models.endpoint import Block, Endpoint

__all__ = ["Attempt", "Block", "Delivery", "DeliveryStatus", "Endpoint", "abuse"]
