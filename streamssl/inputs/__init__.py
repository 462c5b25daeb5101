"""From bytes, records and files to messages."""
