"""The user's files: where they are, how they are read, and the one transaction that writes them."""
