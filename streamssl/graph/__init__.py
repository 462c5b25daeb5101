"""The weighted, undirected graph of a collection: nearest neighbours, links and replies."""
