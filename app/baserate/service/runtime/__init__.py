"""What every use case runs on: permissions, transactions, snapshots, caches and the queue."""
