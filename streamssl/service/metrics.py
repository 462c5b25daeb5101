"""Prometheus metrics, read from the daemon's counters at each scrape."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import TYPE_CHECKING

from prometheus_client import Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from streamssl.results import Summary
from streamssl.service.stats import Histogram
from streamssl.service.web.status import Status

if TYPE_CHECKING:
    from streamssl.service.daemon import Daemon

# Producers choose the names of collections and classes. So classes are never labels, and only the
# largest collections are.
NAMED_COLLECTIONS = 50
OTHER_COLLECTIONS = "(other)"

Reading = tuple[str, str, Callable[[Summary], float | None]]
COUNTS: list[Reading] = [
    ("documents", "Live documents.", lambda s: s.documents),
    ("unlabelled_documents", "Documents published with no label.", lambda s: s.unlabelled),
    ("queued_documents", "Documents waiting for a sweep or publication.", lambda s: s.queued),
    ("given_labels", "Labels that users gave.", lambda s: sum(s.given.values())),
    ("waiting_labels", "Labels whose document has not arrived.", lambda s: s.waiting_labels),
    ("checked_guesses", "Recent labels that tested a guess.", lambda s: s.checked_guesses),
]
LEVELS: list[Reading] = [
    ("live_accuracy_ratio", "Share of the checked guesses that held.", lambda s: s.live_accuracy),
    ("residual_ratio", "Queued sweep work over the documents.", lambda s: s.residual),
    ("last_solve_timestamp_seconds", "When the last global solve ended.", lambda s: s.solved_at),
    ("last_solve_duration_seconds", "How long it took.", lambda s: s.solve_seconds),
]


@dataclass
class Scrape:
    """A Prometheus collector of one moment."""

    daemon: "Daemon"
    status: Status

    def collect(self) -> Iterator[Metric]:
        return chain(
            self.counters(),
            self.gauges(),
            [latency_histogram(self.daemon.stats.latency)],
            collection_gauges(self.status.collections or []),
            ProcessCollector(registry=None).collect(),
        )

    def counters(self) -> Iterator[Metric]:
        stats = self.daemon.stats
        for name, meaning, value in [
            ("messages_consumed", "Messages read from Kafka.", stats.consumed),
            ("messages_stored", "Messages that changed the store.", stats.stored),
            ("dead_letters", "Messages refused.", stats.dead_lettered),
            ("messages_skipped", "Messages that Kafka dropped unread.", stats.skipped_offsets),
            ("redis_writes", "Results written to Redis.", stats.redis_writes),
            ("changes_sent", "Messages sent to the changes topic.", stats.changes_sent),
            ("relabellings", "Changes to labels that were already published.", stats.relabelled),
            ("snapshots", "Snapshots written.", stats.snapshots),
            ("reconciliations", "Times that Redis was put right.", stats.reconciliations),
        ]:
            yield CounterMetricFamily(f"streamssl_{name}", meaning, value)

    def gauges(self) -> Iterator[Metric]:
        stats, status, folder = self.daemon.stats, self.status, self.daemon.settings.folder
        free = shutil.disk_usage(folder).free if folder.is_dir() else None
        for name, meaning, value in [
            ("healthy", "1 unless the pipeline is stuck.", not status.unhealthy),
            ("ready", "1 when nothing is missing.", not status.unready),
            ("assigned_partitions", "Partitions that this worker reads.", len(stats.lag)),
            ("store_size_bytes", "Size of the store.", stats.store_bytes),
            ("disk_free_bytes", "Free space beside the store.", free),
            ("last_snapshot_timestamp_seconds", "When a snapshot was written.", stats.snapshot_at),
        ]:
            if value is not None:
                yield GaugeMetricFamily(f"streamssl_{name}", meaning, value)
        lag: Counter[str] = Counter()
        for (topic, _), messages in stats.lag.items():
            lag[topic] += messages
        up = {"kafka": stats.kafka_up, "redis": stats.redis_up}
        yield labelled("consumer_lag_messages", "Messages not yet stored.", "topic", lag)
        yield labelled("dependency_up", "1 while the server answers.", "dependency", up)
        yield labelled("build_info", "Always 1.", "version", {status.version: 1})


def labelled(name: str, meaning: str, label: str, values: Mapping[str, float | None]) -> Metric:
    gauge = GaugeMetricFamily(f"streamssl_{name}", meaning, labels=[label])
    for key, value in values.items():
        if value is not None:
            gauge.add_metric([key], value)
    return gauge


def collection_gauges(summaries: list[Summary]) -> Iterator[Metric]:
    ranked = sorted(summaries, key=lambda summary: (-summary.documents, summary.name))
    named, others = ranked[:NAMED_COLLECTIONS], ranked[NAMED_COLLECTIONS:]
    for reading in COUNTS + LEVELS:
        name, meaning, read = reading
        values = {summary.name: read(summary) for summary in named}
        if others and reading in COUNTS:
            values[OTHER_COLLECTIONS] = sum(read(summary) or 0 for summary in others)
        yield labelled(name, meaning, "collection", values)


def latency_histogram(latency: Histogram) -> Metric:
    bounds = [*map(str, latency.bounds), "+Inf"]
    return HistogramMetricFamily(
        "streamssl_publish_latency_seconds",
        "Time from a message's Kafka timestamp to its result in Redis.",
        buckets=list(zip(bounds, accumulate(latency.counts), strict=True)),
        sum_value=latency.total,
    )
