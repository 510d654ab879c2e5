"""`client` on confluent-kafka."""

from firstseen_consumer.kafka.confluent_client.admin import Admin
from firstseen_consumer.kafka.confluent_client.consumer import Consumer
from firstseen_consumer.kafka.confluent_client.producer import Producer

__all__ = ["Admin", "Consumer", "Producer"]
