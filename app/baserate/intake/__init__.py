"""What may be stored: the checks and plans that come before a write. None touches storage."""
