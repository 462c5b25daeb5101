"""Label a stream of documents from a handful of examples."""
