"""The peers of consume.py: consume_peers.py relay|gaoya BROKERS INPUT OUTPUT COUNT FIELD..."""

import gc
import sys


def relay(brokers, source, target, count, fields):
    """Exactly once on kafka-python, tuned, and dropping nothing."""
    import kafka

    common = {"bootstrap_servers": brokers, "metrics_enabled": False, "retry_backoff_ms": 5}
    producer = kafka.KafkaProducer(
        **common, transactional_id=target, batch_size=1 << 20, linger_ms=1000
    )
    producer.init_transactions()
    consumer = kafka.KafkaConsumer(
        source,
        **common,
        group_id=target,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        max_poll_records=8000,
        max_partition_fetch_bytes=8 << 20,
    )
    while count:
        for partition, records in consumer.poll(1000).items():
            producer.begin_transaction()
            for r in records:
                producer.send(target, r.value, r.key, r.headers, r.partition, r.timestamp)
            producer.flush()
            offsets = {partition: kafka.OffsetAndMetadata(records[-1].offset + 1)}
            producer.send_offsets_to_transaction(offsets, consumer.group_metadata())
            producer.commit_transaction()
            count -= len(records)
    consumer.close()
    producer.close()


def gaoya(brokers, source, target, count, fields):
    """MinHash in memory on confluent-kafka: neither exactly once nor durable."""
    import confluent_kafka
    import orjson
    from gaoya.minhash import MinHashStringIndex

    index = MinHashStringIndex(
        hash_size=32,
        jaccard_threshold=0.8,
        num_bands=16,
        band_size=8,
        analyzer="word",
        lowercase=True,
        ngram_range=(3, 3),
        id_container="smallvec",
    ).minhash_index  # This skips a Python wrapper.
    producer = confluent_kafka.Producer(
        {"bootstrap.servers": brokers, "linger.ms": 50, "queue.buffering.max.messages": 0}
    )
    consumer = confluent_kafka.Consumer(
        {
            "bootstrap.servers": brokers,
            "group.id": target,
            "auto.offset.reset": "earliest",
            "fetch.queue.backoff.ms": 10,
            "fetch.wait.max.ms": 100,
        }
    )
    consumer.subscribe([source])
    while count:
        for message in consumer.consume(min(count, 8000), 1):
            document = orjson.loads(message.value())
            text = "\n".join([document[name] for name in fields])
            if not index.query(text):
                index.insert_document(count, text)
                producer.produce(target, message.value(), message.key())
            count -= 1
        producer.poll(0)
    producer.flush()
    consumer.close()


if __name__ == "__main__":
    gc.set_threshold(100_000)
    peer, brokers, source, target, count, *fields = sys.argv[1:]
    {"relay": relay, "gaoya": gaoya}[peer](brokers, source, target, int(count), fields)
