# Kafka, Postgres and firstseen, from the topic `news` to `news-novel`, for trying things out:
#   POSTGRES_PASSWORD=... docker compose -f deploy/compose.yaml up --build
# From the host, Kafka is at 127.0.0.1:9092 and the metrics are at 127.0.0.1:9464.
name: firstseen

services:
  kafka:
    image: apache/kafka:4.0.2
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    # Kept like the database: a keyspace that outlives its output would drop what nobody has.
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --list
      interval: 10s
      retries: 12

  topics:
    image: apache/kafka:4.0.2
    depends_on:
      kafka: {condition: service_healthy}
    entrypoint: [sh, -ec]
    command:
      - |
        for topic in news news-novel news-duplicates; do
          /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 \
            --create --if-not-exists --topic "$$topic" --partitions 3
        done

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: firstseen
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username firstseen
      interval: 5s
      retries: 12

  firstseen:
    build: {context: .., dockerfile: deploy/Dockerfile}
    depends_on:
      topics: {condition: service_completed_successfully}
      postgres: {condition: service_healthy}
    command:
      - consume
      - --brokers=kafka:19092
      - --input=news
      - --output=news-novel
      - --duplicates=news-duplicates
      - --field=title
      - --field=body
      - --db=postgresql://firstseen@postgres/firstseen
      - --monitor=0.0.0.0:9464
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD}
    ports: ["127.0.0.1:9464:9464"]
    restart: on-failure
    stop_grace_period: 1m

volumes:
  kafka:
  postgres:
