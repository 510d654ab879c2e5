"""The Kafka runner. A record goes through read, screen, route and deliver, in that order."""
