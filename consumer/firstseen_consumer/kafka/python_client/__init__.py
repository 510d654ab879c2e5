"""`client` on kafka-python, through its public interface only."""

from firstseen_consumer.kafka.python_client.admin import Admin
from firstseen_consumer.kafka.python_client.consumer import Consumer
from firstseen_consumer.kafka.python_client.producer import Producer

__all__ = ["Admin", "Consumer", "Producer"]
