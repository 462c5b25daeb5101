"""What a data folder must do before it joins the group, and gives up any shard."""

import logging

from confluent_kafka import ConsumerGroupTopicPartitions, KafkaException

from streamssl.messages import Document, Label
from streamssl.service.errors import FatalError, NotReadyError, OustedError
from streamssl.service.group.changelog import Changelog
from streamssl.service.group.entries import FOUNDER
from streamssl.service.group.layout import Layout
from streamssl.service.pulse import Pulse
from streamssl.service.topics import TIMEOUT, Topics
from streamssl.storage.store import Progress, Store

log = logging.getLogger(__name__)


def check_lineage(progress: Progress, layout: Layout, changelog_id: str) -> None:
    """A worker drops a shard because the changelog has it. That holds only for its own one."""
    if progress.changelog_id not in (None, changelog_id):
        raise FatalError(
            f"{layout.changelog} is not the topic that this data folder was copied to. "
            "Check --broker and --prefix, or start afresh with another --data-dir"
        )


def admit(
    store: Store,
    layout: Layout,
    changelog: Changelog,
    founder: str | None,
    has_history: bool,
    pulse: Pulse,
) -> None:
    """Make sure that the changelog has everything that this folder, or the group, has read."""
    progress = store.progress
    check_lineage(progress, layout, layout.changelog_id)
    changelog.transactions.probe(progress.store_id)
    was_alone = progress.changelog_id is None and progress.seq > 0
    if was_alone and founder not in (None, progress.store_id):
        raise FatalError(
            "this data folder has documents that the running group does not have, and joining "
            "would drop them: give this worker an empty --data-dir, or choose another --prefix"
        )
    if not founder and has_history and not (progress.seq or progress.checkpoints):
        raise NotReadyError(
            "a lone daemon has read these topics: restart that one with --scale-out first"
        )
    progress.seeding = not founder and (was_alone or progress.seeding)
    progress.changelog_id = layout.changelog_id
    store.write()
    if progress.seeding:
        try:
            _seed(store, layout, changelog, pulse)
        except OustedError as error:
            raise NotReadyError(f"cannot copy the store to {layout.changelog}: {error}") from None


def has_committed_offsets(topics: Topics, group: str) -> bool:
    request = [ConsumerGroupTopicPartitions(group)]
    future = topics.admin.list_consumer_group_offsets(request, request_timeout=TIMEOUT)[group]
    try:
        return any(partition.offset > 0 for partition in future.result().topic_partitions)
    except KafkaException as error:
        raise NotReadyError(f"cannot read the group's offsets: {error.args[0].str()}") from None


def _seed(store: Store, layout: Layout, changelog: Changelog, pulse: Pulse) -> None:
    """Copy a lone daemon's store. Other workers wait for the founder's entry, which goes last."""
    log.info("Copying the store to %s", layout.changelog)
    changelog.transactions.fence(range(layout.shards))
    for facts in store.since(0):
        pulse.beat()
        changelog.append([fact for fact in facts if isinstance(fact, Document | Label)], {})
    changelog.append([], {}, shards=range(layout.shards))
    changelog.share({0: {FOUNDER: store.progress.store_id.encode()}})
    store.progress.seeding = False
    store.write()
