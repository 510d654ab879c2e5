"""The Kafka and file runners, and the command line."""
