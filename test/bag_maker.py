"""Small bags as other programs write them, made with rosbags' own writer."""

import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from ambient_gaze.files.bags import messages
from ambient_gaze.files.settings import RecordSettings

START_NS, PERIOD_NS = 1_700_000_000 * 10**9, 40_000_000


def picture(index, size=(48, 64)):
    return np.random.default_rng(index).integers(0, 256, (*size, 3), np.uint8)


def image(index, image_format="raw", stamp_ns=None):
    head = messages.header(START_NS + index * PERIOD_NS if stamp_ns is None else stamp_ns, "optical")
    return messages.image_message(head, picture(index), RecordSettings(image_format=image_format))


def point(index, xyz, frame_id="screen_pixels"):
    return messages.point_message(messages.header(START_NS + index * PERIOD_NS, frame_id), xyz)


def text(content):
    return messages.build("std_msgs/msg/String", content)


def write_bag(path, entries, storage="SQLITE3", compression=None):
    """`entries` are (topic, message), logged one period apart."""
    writer, store, connections = (
        Writer(path, version=8, storage_plugin=StoragePlugin[storage]),
        messages.typestore(),
        {},
    )
    if compression:
        writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        for index, (topic, message) in enumerate(entries):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
            content = store.serialize_cdr(message, message.__msgtype__)
            writer.write(connections[topic], START_NS + index * PERIOD_NS, content)
    return path
