"""The experiments of the lecture on graph-based semi-supervised learning, on streamssl."""
