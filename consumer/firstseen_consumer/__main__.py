from firstseen_consumer.cli import main

main()
