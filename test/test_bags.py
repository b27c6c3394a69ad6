"""Reading and writing bags."""

import shutil
import stat
from dataclasses import replace

import numpy as np
import pytest
import yaml
from bag_maker import PERIOD_NS, START_NS, image, picture, point, text, write_bag
from rosbags.highlevel import AnyReader

from ambient_gaze import sample
from ambient_gaze.errors import InputError
from ambient_gaze.files.bags import messages
from ambient_gaze.files.bags.bag import Bag
from ambient_gaze.files.bags.writer import BagWriter
from ambient_gaze.files.paths import storage_files
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.geometry.camera import Camera

SCREEN = ("/screen/description", text("{width_px: 800, height_px: 600, width_m: 0.4, height_m: 0.3}"))
FRAMES = [("/camera/image_raw", image(index)) for index in range(4)]


def info(focal_px):
    camera = Camera(64, 48, np.array([[focal_px, 0, 30], [0, focal_px, 20], [0, 0, 1.0]]))
    return messages.camera_message(messages.header(START_NS, "optical"), camera)


def moments(path, **settings):
    return list(Recording(path, SourceSettings(**settings)))


def assert_are_the_frames(found, count=4):
    assert [moment.stamp_ns for moment in found] == [START_NS + index * PERIOD_NS for index in range(count)]
    assert all(np.array_equal(moment.frame.image, picture(moment.index)) for moment in found)


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
@pytest.mark.parametrize("compression", [None, "FILE", "MESSAGE"])
def test_every_storage_reads_alike_as_a_folder_a_bare_file_and_without_metadata(tmp_path, storage, compression):
    bag = write_bag(tmp_path / "bag", FRAMES, storage, compression)
    assert_are_the_frames(moments(bag))
    assert_are_the_frames(moments(*storage_files(bag)))
    (bag / "metadata.yaml").unlink()
    assert_are_the_frames(moments(bag))


def test_split_files_are_read_in_the_order_of_their_numbers(tmp_path):
    (tmp_path / "split").mkdir()
    for number, entry in zip((0, 2, 9, 10), FRAMES, strict=True):
        (part,) = storage_files(write_bag(tmp_path / f"part{number}", [entry]))
        part.rename(tmp_path / "split" / f"split_{number}.db3")
    assert_are_the_frames(moments(tmp_path / "split"))


def test_stale_metadata_hides_no_message_and_a_missing_file_is_named(tmp_path):
    bag = write_bag(tmp_path / "bag", FRAMES)
    metadata = {"version": 2, "relative_file_paths": ["old/bag.db3"], "topics_with_message_count": []}
    (bag / "metadata.yaml").write_text(yaml.safe_dump({"rosbag2_bagfile_information": metadata}))
    assert_are_the_frames(moments(bag))
    metadata["relative_file_paths"].append("bag_1.db3")
    (bag / "metadata.yaml").write_text(yaml.safe_dump({"rosbag2_bagfile_information": metadata}))
    with pytest.raises(InputError, match=r"lacks bag_1\.db3"):
        moments(bag)


def test_every_bag_of_other_projects_gives_all_its_messages(shared_data, tmp_path):
    root = shutil.copytree(shared_data / "bags", tmp_path / "bags")
    for metadata in root.rglob("metadata.yaml"):
        stated = yaml.safe_load(metadata.read_text())["rosbag2_bagfile_information"]["message_count"]
        assert sum(1 for _ in Bag(metadata.parent).messages()) == stated, metadata
        if "ait-images" in metadata.parts:
            assert len(moments(metadata.parent)) == stated
        else:
            with pytest.raises(InputError, match="no camera images, only" if stated else "no messages at all"):
                Recording(metadata.parent)


def test_several_cameras_need_a_choice_and_each_has_its_own_calibration_and_labels(tmp_path):
    entries = [SCREEN]
    for name, focal_px in (("a", 100), ("b", 200)):
        entries += [(f"/{name}/camera/image_raw", image(0)), (f"/{name}/camera/camera_info", info(focal_px))]
        entries += [(f"/{name}/labels/click", point(0, (focal_px, 5))), (f"/{name}/eyes/image", image(1))]
    bag = write_bag(tmp_path / "bag", entries)
    with pytest.raises(InputError, match=r"/a/camera/image_raw, /b/camera/image_raw\).*--image-topic"):
        moments(bag)
    (moment,) = moments(bag, image_topic="b/camera/image_raw")
    assert moment.frame.camera.focal_px == 200
    assert [label.point.tolist() for label in moment.labels] == [[200, 5]]
    with pytest.raises(InputError, match="no Image messages on /c"):
        moments(bag, image_topic="/c")


def test_other_topic_names_are_found_or_remapped(tmp_path, caplog):
    entries = [
        SCREEN,
        ("/usb_cam/image/compressed", image(0, "png")),
        ("/info", info(77)),
        ("/taps", point(0, (1, 2))),
    ]
    bag = write_bag(tmp_path / "bag", entries)
    (moment,) = moments(bag)
    assert (moment.frame.camera.focal_px, moment.labels) == (77, [])
    assert "/taps" in caplog.text
    assert [label.kind for label in moments(bag, remap="labels/dot:=/taps")[0].labels] == ["dot"]


def test_no_camera_info_is_said(tmp_path, caplog):
    moments(write_bag(tmp_path / "bag", FRAMES))
    assert caplog.text.count("typical webcam") == 1


def test_targets_are_taken_in_the_optical_frame_only(tmp_path, caplog):
    targets = [("/labels/target", point(0, (0.1, 0.2, 0.3), frame_id)) for frame_id in ("optical", "base_link")]
    (moment,) = moments(write_bag(tmp_path / "bag", [FRAMES[0], *targets]))
    assert [label.point.tolist() for label in moment.labels] == [[0.1, 0.2, 0.3]]
    assert "base_link" in caplog.text


def test_a_truncated_frame_is_counted_and_keeps_its_place(tmp_path, caplog):
    entries = list(FRAMES)
    entries[1] = "/camera/image_raw", replace(image(1), data=image(1).data[:100])
    recording = Recording(write_bag(tmp_path / "bag", entries))
    assert [moment.frame is None for moment in recording] == [False, True, False, False]
    assert recording.damaged_frames == 1
    assert "1 of 4 frames" in caplog.text


def test_frames_with_no_stamp_take_the_recorders_time(tmp_path):
    entries = [("/image", image(index, stamp_ns=0)) for index in range(4)]
    assert_are_the_frames(moments(write_bag(tmp_path / "bag", entries)))


@pytest.mark.parametrize("name", ["x.mcap", "x.db3", "x.mcap.zstd", "x.bag"])
def test_a_file_that_is_no_bag_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"not a bag" * 100)
    with pytest.raises(InputError, match=r"x\.(mcap|db3|bag)"):
        moments(tmp_path / name)


def test_a_written_bag_is_standard(tmp_path):
    writer = BagWriter(tmp_path / "bag")
    writer.write(*SCREEN, START_NS, latched=True)
    for topic, message in FRAMES:
        writer.write(topic, message, START_NS)
    writer.close()
    with AnyReader([tmp_path / "bag"]) as reader:  # it decodes from the definitions in the file
        found = [reader.deserialize(content, connection.msgtype) for connection, _, content in reader.messages()]
    assert found[0].data == SCREEN[1].data
    assert [each.data.tobytes() for each in found[1:]] == [picture(index).tobytes() for index in range(4)]
    assert [topic.latched for topic in Bag(tmp_path / "bag").topics.values()] == [True, False]
    modes = {path.suffix: stat.S_IMODE(path.stat().st_mode) for path in (writer.path, *writer.path.iterdir())}
    assert modes == {"": 0o700, ".mcap": 0o600, ".yaml": 0o600}
    with pytest.raises(InputError, match="never overwritten"):
        BagWriter(tmp_path / "bag")


def test_a_bag_cut_anywhere_gives_the_frames_before_the_cut(tmp_path):
    writer, ends = BagWriter(tmp_path / "bag"), []
    (file,) = storage_files(writer.path)
    for topic, message in FRAMES:
        writer.write(topic, message, START_NS)
        writer.flush()
        ends.append(file.stat().st_size)
    writer.close()
    content = file.read_bytes()
    for count, end in enumerate(ends, 1):
        for extra in (0, 5, 200):
            file.write_bytes(content[: end + extra])
            assert_are_the_frames(moments(writer.path), count)


def depth_image(encoding="16UC1"):
    return replace(image(0), encoding=encoding, step=128, data=np.full(48 * 128, 7, np.uint8))


@pytest.mark.parametrize(
    ("colour", "others"),
    [
        ("/r200_depth/image_raw", {}),
        ("/depth_camera/image_raw", {"/depth_camera/depth/image_raw": depth_image()}),
        ("/depthai/rgb/image_raw", {"/depthai/stereo/image_raw": depth_image()}),
        (
            "/camera/color/image_raw",
            {"/camera/depth/colorized": image(1), "/camera/depth_image": depth_image("mono16")},
        ),
    ],
)
def test_a_colour_camera_is_told_from_depth_by_more_than_its_name(tmp_path, colour, others):
    entries = [(colour, image(0)), (f"{colour.rpartition('/')[0]}/camera_info", info(77)), *others.items()]
    entries.append(("/other/depth/camera_info", info(99)))
    (moment,) = moments(write_bag(tmp_path / "bag", entries))
    assert np.array_equal(moment.frame.image, picture(0))
    assert moment.frame.camera.focal_px == 77


def test_depth_alone_is_no_camera_and_a_second_camera_is_never_passed_over(tmp_path):
    with pytest.raises(InputError, match="no camera images"):
        moments(write_bag(tmp_path / "depth", [("/camera/depth/image_raw", depth_image())]))
    with pytest.raises(InputError, match="several cameras"):
        moments(write_bag(tmp_path / "two", [("/r200_depth/image_raw", image(0)), ("/front/image_raw", image(1))]))


@pytest.mark.parametrize("binning", [(2, 1), (1, 2), (2, 2), (4, 2)])
def test_binned_pictures_get_square_pixels_and_a_lens_that_fits_them(tmp_path, binning):
    sensor = Camera(64 * binning[0], 48 * binning[1], np.array([[100, 0, 30], [0, 100, 20], [0, 0, 1.0]]))
    described = messages.camera_message(messages.header(START_NS, "optical"), sensor)
    binned = replace(described, binning_x=binning[0], binning_y=binning[1])
    (moment,) = moments(write_bag(tmp_path / "bag", [("/camera/camera_info", binned), FRAMES[0]]))
    camera, scale = moment.frame.camera, 1 / min(binning)
    assert moment.frame.image.shape[:2] == (scale * sensor.height_px, scale * sensor.width_px)
    point_m = np.array([0.1, 0.2, 1.0])
    assert camera.project(point_m) + 0.5 == pytest.approx(scale * (sensor.project(point_m) + 0.5))


@pytest.mark.parametrize(
    ("topic", "rectified"),
    [("/cam/image_rect_color", True), ("/zed/rgb/rect/image", True), ("/direct/image_unrectified", False)],
)
def test_a_rectified_topic_takes_the_projection_matrix_of_a_calibration_file(tmp_path, topic, rectified):
    values = yaml.safe_load(sample.CAMERA_INFO.read_text())
    values["camera_matrix"]["data"][0] = values["camera_matrix"]["data"][4] = 780.0
    values["distortion_coefficients"]["data"][0] = -0.3
    (tmp_path / "raw.yaml").write_text(yaml.safe_dump(values))
    (moment,) = moments(write_bag(tmp_path / "bag", [(topic, image(0))]), camera_info=str(tmp_path / "raw.yaml"))
    assert (moment.frame.camera.focal_px, moment.frame.camera.is_pinhole) == (60 if rectified else 78, rectified)
