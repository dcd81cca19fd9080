from notices.delivery.models.step import Channel, DeliveryStep, Result

__all__ = ["Channel", "DeliveryStep", "Result"]
