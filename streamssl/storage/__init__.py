"""The data folder: a store of facts, which is the source of truth, and a snapshot of the engine."""
