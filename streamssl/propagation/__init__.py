"""From given labels and a graph to scores: every method solves (L + G) X = B."""
