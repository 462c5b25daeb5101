"""From a document to its vector and its words."""
