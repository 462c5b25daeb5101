"""Several workers in one consumer group, each with the graph of its own shards.

Kafka's group decides who has which shard. Three topics carry the rest:

- `changelog`, compacted: every fact of each shard, from which its next owner restores it.
- `shared`, compacted: label messages, labelled documents and vector models, for every worker.
- `routed`: messages that arrived in the partition of another shard than their own.
"""
