"""The chain of nodes on real rclpy: its topics, its cameras, bad input, and its services."""

import pytest

pytest.importorskip("rclpy")

import subprocess
import time
from dataclasses import replace

import cv2
import numpy as np
from live_chain import CLICKS, TRUTH, Feed, pictures, stamp_of, start_chain
from sensor_msgs.msg import CompressedImage

from ambient_gaze import sample
from ambient_gaze.datatypes.head import OWNER, PICTURE
from ambient_gaze.datatypes.label import Label
from ambient_gaze.files.camera_info import read_camera
from ambient_gaze.files.images import image_from_message
from ambient_gaze.files.screen_file import read_screen
from ambient_gaze.gaze.profile import read_profile
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.pipeline import Pipeline, PipelineSettings
from ambient_gaze.ros.nodes.attention import AttentionNode
from ambient_gaze.ros.wire import conversions, messages, topics
from ambient_gaze.ros.wire.attention_messages import ATTENTION_EVENTS
from ambient_gaze.ros.wire.label_status import notes_from

SCREEN = read_screen(sample.SCREEN)


def figures_of(status):
    return {pair.key: pair.value for pair in status.values}


def miss_px(point_message, click):
    return np.hypot(point_message.point.x - TRUTH["gaze_x"][click], point_message.point.y - TRUTH["gaze_y"][click])


def test_the_outputs_carry_the_frames_stamp_and_agree_with_each_other(ros):
    start_chain(ros)
    outputs = (topics.HEAD_POSE, topics.EYES, topics.LANDMARKS, topics.GAZE_SCREEN, topics.GAZE_RAY, topics.GAZE_POINT)
    received, screens, poses = (
        [ros.collect(topic) for topic in outputs],
        *map(ros.collect, (topics.SCREEN, topics.SCREEN_POSE)),
    )
    Feed(ros).play(range(10))
    ros.until(lambda: all(len(each) == 10 for each in received) and screens and poses)
    head, _, landmarks, on_screen, ray, point = last = [each[-1] for each in received]
    assert {messages.stamp_of(message) for message in last} == {stamp_of(9)}
    assert [message.header.frame_id for message in last] == ["lens"] * 3 + ["screen", "lens", "screen_pixels"]
    true_m = [TRUTH[axis][0] for axis in ("head_x", "head_y", "head_z")]
    assert messages.pose_from(head).position_m == pytest.approx(true_m, abs=0.08)
    assert conversions.landmarks_from(landmarks).mean(0) == pytest.approx([305, 240], abs=40)
    assert miss_px(point, 0) < 400
    point_px, gaze = messages.point_from(point.point)[:2], messages.pose_from(ray)
    assert messages.pose_from(on_screen).position_m == pytest.approx(SCREEN.to_metres(point_px))
    assert (np.linalg.eigvalsh(on_screen.pose.covariance.reshape(6, 6)[:2, :2]) > 0).all()
    assert SCREEN.hit_px(messages.pose_from(poses[-1]), gaze.position_m, gaze.rotation[:, 0]) == pytest.approx(
        point_px, abs=2
    )
    assert conversions.screen_from(screens[-1]) == SCREEN


def jpeg(image, header):
    return CompressedImage(header=header, format="jpeg", data=cv2.imencode(".jpg", image)[1].tobytes())


@pytest.mark.parametrize(
    "camera",
    [
        {"qos": topics.ANY_STREAM},
        {"topic": topics.COMPRESSED, "encode": jpeg},
        {"topic": topics.Topic(topics.IMAGE.name, CompressedImage, ""), "encode": jpeg},
    ],
    ids=["best effort", "compressed", "compressed under the raw name"],
)
def test_any_camera_is_heard(ros, camera):
    for name in ("head_tracker", "eye_cropper", "gaze_estimator"):
        ros.spawn(name, screen=sample.SCREEN)
    feed = Feed(ros, **camera)
    feed.push_through(9)
    assert miss_px(ros.until(lambda: feed.points)[-1], 0) < 400


@pytest.mark.parametrize("qos", [topics.STREAM, topics.LATCHED], ids=["after the image", "latched long before"])
def test_the_first_frame_waits_for_its_calibration(ros, qos):
    header = messages.header(stamp_of(0), "lens")
    info = conversions.camera_message(read_camera(sample.CAMERA_INFO), header)
    infos = ros.publisher(topics.CAMERA_INFO, subscribers=0, qos=qos)
    infos.publish(info)
    start_chain(ros)
    used = ros.collect(topics.USED_CAMERA)
    ros.publisher(topics.IMAGE, subscribers=2).publish(messages.image_message(pictures()[0], header))
    if qos is topics.STREAM:
        ros.spin(0.05)
        infos.publish(info)
    assert ros.until(lambda: used)[0].k[0] == 600


def test_a_change_of_shape_in_mid_stream_does_not_end_a_method_that_minds_its_camera(ros, tmp_path):
    start_chain(ros, method="manifold", profile=str(tmp_path / "me.npz"))
    feed = Feed(ros)
    feed.play(range(13))
    assert ros.call("gaze/save").success
    for frame in range(13, 18):
        feed.show(frame, image=cv2.copyMakeBorder(pictures()[frame], 0, 0, 107, 107, cv2.BORDER_REPLICATE))
    feed.play(range(18, 26))
    assert feed.state.labels_learned == 2


def test_a_known_pupil_distance_gives_the_crops_that_it_gives_offline(ros):
    start_chain(ros, pupil_distance_mm=72)
    crops = ros.collect(topics.EYES)
    Feed(ros).play(range(2))
    ros.until(lambda: len(crops) == 2)
    pipeline, camera = Pipeline(PipelineSettings(pupil_distance_mm=72)), read_camera(sample.CAMERA_INFO)
    offline = [pipeline.process(Frame(stamp_of(frame), pictures()[frame], camera)).eyes.image for frame in range(2)]
    assert np.abs(image_from_message(crops[1]).astype(int) - offline[1]).mean() < 1


def test_late_early_and_shuffled_labels_meet_their_own_frames(ros):
    start_chain(ros)
    paired, feed = ros.collect(topics.PAIRED), Feed(ros)
    feed.label(Label(stamp_of(46) + 5_000_000, "click", CLICKS[46]))
    feed.play(range(40), clicks=False)
    for frame in (34, 10, 22):
        feed.label(Label(stamp_of(frame) - 5_000_000, "dot", CLICKS[frame]))
    feed.play(range(40, 52), clicks=False)
    labels = [conversions.paired_from(message) for message in paired]
    assert [label.stamp_ns for label in labels] == [stamp_of(frame) for frame in (34, 10, 22, 46)]
    assert [label.kind for label in labels] == ["dot", "dot", "dot", "click"]
    assert labels[0].point.tolist() == CLICKS[34].tolist()
    assert feed.state.labels_learned == 4


def test_with_no_screen_there_is_a_ray_and_targets_teach(ros):
    start_chain(ros, screen="none")
    rays, feed = ros.collect(topics.GAZE_RAY), Feed(ros)
    feed.play(range(11), clicks=False)
    target = Label(stamp_of(10), "target", SCREEN.pose().apply(SCREEN.to_metres(CLICKS[10])))
    feed.label(target, frame_id="base_link")
    feed.label(target)
    feed.play(range(11, 15))
    assert feed.state.labels_learned == 1
    assert len(rays) >= 14
    assert not feed.points


def test_bad_input_and_jumps_in_time_do_no_harm(ros):
    nodes, feed = start_chain(ros), Feed(ros)
    feed.play(range(24))
    feed.label(Label(stamp_of(20), "click", np.array([np.nan, 5.0])))
    feed.label(Label(stamp_of(20), "target", np.array([0.0, np.inf, 0.0])))
    feed.label(Label(stamp_of(20), "click", np.array([1e300, -1e300])))
    cut_short = messages.image_message(pictures()[24], messages.header(stamp_of(24), "lens"))
    cut_short.data = cut_short.data[:1000]
    feed.images.publish(cut_short)
    feed.show(25, stamp_ns=0)
    feed.send(26, image=np.zeros((2, 2), np.uint8))
    for frame in range(27, 35):
        feed.show(frame, image=cv2.resize(pictures()[frame], (1280, 960)))
    assert miss_px(feed.points[-2], 2) < 250
    feed.label(Label(0, "click", CLICKS[34]))
    feed.play(range(35, 38))
    assert feed.state.labels_learned == 3
    for frame in range(10):
        feed.show(frame, stamp_ns=1 + frame * 33_333_333)
    assert (
        miss_px(ros.until(lambda: messages.stamp_of(feed.points[-1]) == feed.state.stamp_ns and feed.points[-1]), 0)
        < 250
    )
    assert figures_of(ros.status("gaze_estimator"))["labels with no finite coordinates"] == "2"
    assert nodes["head_tracker"].counts["messages refused"] == 1


def test_services_freeze_resume_save_and_reset_both_learners(ros, tmp_path):
    profile = tmp_path / "me.npz"
    start_chain(ros, profile=str(profile))
    heads, faces, feed = ros.collect(topics.HEAD_STATE), ros.collect(topics.FACE), Feed(ros)
    feed.play(range(15))
    assert ros.call("gaze/freeze").success
    feed.play(range(15, 28))
    assert (feed.state.labels_learned, feed.state.frozen, messages.numbers_from(heads[-1])["frozen"]) == (1, True, 1)
    assert ros.call("gaze/resume").success
    feed.play(range(28, 40))
    assert (feed.state.labels_learned, messages.numbers_from(heads[-1])["frozen"]) == (2, 0)

    ros.until(lambda: faces and faces[-1].data)
    assert str(profile) in ros.call("gaze/save").message
    assert read_profile(profile).labels_learned == 2
    assert read_profile(profile).face.keys() == conversions.face_from(faces[-1]).keys()
    status = ros.status("gaze_estimator")
    assert figures_of(status)["labels learned"] == "2"

    assert ros.call("gaze/reset").success
    ros.until(lambda: not faces[-1].data)
    assert (read_profile(profile).labels_learned, read_profile(profile).face) == (0, {})


def test_save_says_when_no_profile_is_named(ros):
    start_chain(ros)
    response = ros.call("gaze/save")
    assert not response.success
    assert "profile" in response.message


def test_the_screen_of_a_bag_is_taken_up(ros):
    start_chain(ros, screen="auto")
    feed = Feed(ros)
    feed.play(range(2))
    assert not feed.points
    ros.publish(topics.SCREEN, conversions.screen_message(SCREEN))
    feed.play(range(2, 10))
    assert miss_px(feed.points[-1], 0) < 400


def test_a_damaged_profile_ends_the_node_and_is_left_alone(ros, tmp_path):
    profile = tmp_path / "me.npz"
    profile.write_text("notes")
    process = ros.spawn("gaze_estimator", profile=profile)
    assert process.wait(90) == 2
    assert process.log.count("\n") == 1
    assert str(profile) in process.log
    assert profile.read_text() == "notes"


def test_desktop_clicks_teach_when_asked_for(virtual_display, ros):
    start_chain(ros, mouse=True)
    clicks, screens = ros.collect(topics.CLICK), ros.collect(topics.SCREEN)
    ros.until(lambda: screens)
    ros.spin(0.2)
    before_ns = time.time_ns()
    subprocess.run(["xdotool", "mousemove", "320", "360", "click", "1"], check=True)
    (click,) = ros.until(lambda: clicks)
    assert (click.point.x, click.point.y) == (480, 540), "a quarter across and half-way down the 1920x1080 screen"
    assert before_ns <= messages.stamp_of(click) <= time.time_ns()


def test_a_driver_that_offers_raw_images_and_sends_only_compressed_ones_is_heard(ros):
    start_chain(ros)
    raw = ros.publisher(topics.IMAGE, subscribers=2)
    feed = Feed(ros, topics.COMPRESSED, encode=jpeg)
    feed.play(range(10))
    assert miss_px(feed.points[-1], 0) < 400
    feed.images.publish(jpeg(pictures()[10], messages.header(stamp_of(10), "lens")))
    for frame in (10, 11):
        raw.publish(messages.image_message(pictures()[frame], messages.header(stamp_of(frame), "lens")))
    ros.until(lambda: feed.images.get_subscription_count() == 0, "the nodes to go back to the raw images")
    ros.until(lambda: feed.state.stamp_ns == stamp_of(11))
    assert [messages.stamp_of(state) for state in feed.states] == [stamp_of(frame) for frame in range(12)]


def test_a_silent_driver_is_told_from_a_missing_one_and_a_camera_upside_down_is_named(ros):
    start_chain(ros)
    ros.status("head_tracker", lambda status: "nothing publishes there" in status.message)
    feed = Feed(ros)
    ros.status("head_tracker", lambda status: "is there but sends nothing" in status.message)
    feed.send(0, image=np.ascontiguousarray(pictures()[0][::-1, ::-1]))
    ros.status("head_tracker", lambda status: "add 180 to rotation_deg" in status.message)
    assert not feed.states


def test_freezing_then_resetting_and_ending_keeps_the_profile(ros, tmp_path):
    profile = tmp_path / "me.npz"
    nodes, feed = start_chain(ros, profile=str(profile)), Feed(ros)
    feed.play(range(15))
    assert ros.call("gaze/freeze").success
    assert "profile is kept" in ros.call("gaze/reset").message
    feed.play(range(15, 20))
    assert feed.state.labels_learned == 0
    nodes["gaze_estimator"].finish()
    assert [(path, read_profile(path).labels_learned) for path in tmp_path.glob("*.npz")] == [(profile, 1)]


def test_track_is_refused_a_profile_that_an_idle_run_holds(ros, tmp_path):
    profile = tmp_path / "me.npz"
    idle = ros.command("run", "--source", "none", "--screen", sample.SCREEN, "--profile", profile)
    ros.until(lambda: "Running" in idle.log)
    tracking = ros.command("track", sample.VIDEO, "--out", tmp_path / "out.csv", "--profile", profile)
    assert (tracking.wait(90), "another program is learning" in tracking.log) == (1, True)


def test_a_screen_described_anew_keeps_what_was_learned_and_labels_in_other_units_are_refused(ros):
    start_chain(ros, screen="topic")
    feed = Feed(ros)
    for width_m in (SCREEN.width_m, SCREEN.width_m + 0.0001):
        screens = ros.collect(topics.SCREEN)
        ros.publish(topics.SCREEN, conversions.screen_message(replace(SCREEN, width_m=width_m)))
        ros.until(lambda: sum(conversions.screen_from(each).width_m == width_m for each in screens) == 2)  # noqa: B023
        feed.play(range(len(feed.states), len(feed.states) + 15))
    feed.label(Label(stamp_of(29), "click", np.array([0.4, 0.7])))
    feed.label(Label(stamp_of(29), "target", np.array([200.0, -50, 100])))
    feed.play(range(30, 33))
    assert (feed.state.labels_learned, figures_of(ros.status("gaze_estimator"))["labels in another unit"]) == (2, "2")


def test_clicks_on_another_clock_teach_and_the_diagnostics_say_so(ros):
    start_chain(ros)
    feed = Feed(ros)
    for frame in range(50):
        feed.show(frame)
        if frame in CLICKS:
            feed.label(Label(stamp_of(frame) + 3600 * 10**9, "click", CLICKS[frame]))
    assert feed.state.labels_learned == 4
    assert miss_px(feed.points[45], 3) < 150
    status = ros.status("gaze_estimator", lambda status: figures_of(status)["found from labels"])
    assert "1:00:00 behind" in figures_of(status)["found from labels"]


def test_clicks_made_out_of_view_are_a_warning_that_the_window_can_show(ros):
    start_chain(ros)
    feed, faceless, reports = Feed(ros), ros.collect(topics.NO_FACE), ros.collect(topics.DIAGNOSTICS)
    for frame in range(6):
        feed.send(frame, image=np.zeros_like(pictures()[0]))
        ros.until(lambda: len(faceless) > frame)  # noqa: B023
        feed.label(Label(stamp_of(frame), "dot", np.array([100.0 * frame + 50, 500])))
    status = ros.status("gaze_estimator", lambda status: "(6 with no face)" in status.message)
    assert status.level == status.WARN
    assert "does not see the person" in [notes for each in reports if (notes := notes_from(each, "/"))][-1][0]
    assert not any(notes_from(each, "/other") for each in reports)


def test_live_a_picture_is_told_as_such_and_attends_to_nothing(ros):
    start_chain(ros)
    ros.add(AttentionNode, lost_time_s=60.0)
    feed, reports = Feed(ros), ros.collect(ATTENTION_EVENTS)
    for step in range(8):
        feed.show(0, stamp_ns=stamp_of(10 * step))
        assert not feed.state.is_alive
    assert feed.state.person == PICTURE and feed.state.gaze and not reports
    feed.play(range(80, 110), clicks=False)
    assert feed.state.person == OWNER and feed.state.is_alive
    ros.until(lambda: reports)
