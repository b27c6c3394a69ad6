"""Calibrations, screens, videos and folders of images."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
import yaml

from ambient_gaze.errors import InputError
from ambient_gaze.files.camera_info import fit_camera, read_camera
from ambient_gaze.files.frames import FrameMaker
from ambient_gaze.files.pictures import open_pictures
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.screen_file import screen_from_text, screen_to_text
from ambient_gaze.files.settings import PictureSettings, SourceSettings
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.screen import Screen

MATRIX = np.array([[600, 0, 300.0], [0, 610, 250], [0, 0, 1]])
COEFFICIENTS = [0.1, -0.2, 0.01, -0.02, 0.05, 0.02, 0.01, 0.03]
POINT_M = np.array([0.2, -0.1, 0.7])


def calibration(folder, coefficients, model="plumb_bob", matrix=MATRIX):
    values = {"image_width": 640, "image_height": 480, "camera_matrix": {"data": matrix.ravel().tolist()}}
    values |= {"distortion_model": model, "distortion_coefficients": {"data": coefficients}}
    (folder / "camera.yaml").write_text(yaml.safe_dump(values))
    return read_camera(folder / "camera.yaml")


@pytest.mark.parametrize("count", [0, 4, 5, 8])
def test_any_number_of_coefficients_projects_as_opencv_does(tmp_path, count):
    camera = calibration(tmp_path, COEFFICIENTS[:count])
    expected = cv2.projectPoints(POINT_M, np.zeros(3), np.zeros(3), MATRIX, np.array(COEFFICIENTS[:count]))[0]
    assert camera.project(POINT_M) == pytest.approx(expected.ravel())


def test_an_equidistant_lens_with_zero_coefficients_is_no_pinhole(tmp_path):
    camera = calibration(tmp_path, [0, 0, 0, 0], "equidistant")
    assert camera.project(np.array([1.0, 0, 1])) == pytest.approx([300 + 600 * np.pi / 4, 250])


def test_zeros_mean_uncalibrated_and_faults_are_named(tmp_path):
    assert calibration(tmp_path, [0] * 5, "", np.zeros(9)) is None
    with pytest.raises(InputError, match="3 distortion coefficients"):
        calibration(tmp_path, [0.1, 0.2, 0.3])
    with pytest.raises(InputError, match="'omni'"):
        calibration(tmp_path, COEFFICIENTS[:4], "omni")


def test_the_files_that_drivers_ship(shared_data):
    cameras = [read_camera(path) for path in sorted((shared_data / "calibration").glob("*/*.yaml"))]
    assert [camera.width_px for camera in cameras] == [1280, 1280, 1280, 752, 752, 640]
    assert cameras[3].matrix[0, 0] == pytest.approx(458.654)


def test_opencvs_own_yaml(tmp_path):
    storage = cv2.FileStorage(str(tmp_path / "camera.yml"), cv2.FILE_STORAGE_WRITE)
    for name, value in (("image_width", 640), ("image_height", 480), ("camera_matrix", MATRIX)):
        storage.write(name, value)
    storage.release()
    assert np.array_equal(read_camera(tmp_path / "camera.yml").matrix, MATRIX)


def test_another_resolution_is_scaled_and_another_shape_is_refused_offline():
    camera = Camera(640, 480, MATRIX)
    assert fit_camera(camera, 1280, 960).project(POINT_M) == pytest.approx(2 * camera.project(POINT_M) + 0.5)
    wide, said = np.zeros((720, 1280), np.uint8), []
    with pytest.raises(InputError, match=r"640x480.*1280x720"):
        FrameMaker(PictureSettings(), camera).frame(1, wide)
    assert FrameMaker(PictureSettings(), camera, True, said.append).frame(1, wide).camera.width_px == 1280
    assert len(said) == 1


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation_deg", [0, 90, 180, 270])
def test_the_calibration_turns_with_the_picture(rotation_deg, mirrored):
    camera, image = Camera(640, 480, MATRIX, np.array(COEFFICIENTS)), np.zeros((480, 640), np.uint8)
    image[70, 550] = 255
    x, y = camera.normalise(np.array([550.0, 70.0]))
    for _ in range(rotation_deg // 90):
        x, y = -y, x
    frame = FrameMaker(PictureSettings(mirrored=mirrored, rotation_deg=rotation_deg), camera).frame(1, image)
    seen_px = frame.camera.project(np.array([-x if mirrored else x, y, 1]))
    assert seen_px == pytest.approx(np.argwhere(frame.image)[0, ::-1], abs=0.01)


def test_a_screen_survives_as_text_and_slips_are_named():
    screen = Screen(1920, 1080, 0.53, 0.3, (0.2, 0.31, 0.0), -12.0)
    assert screen_from_text(screen_to_text(screen)) == screen
    for text, cause in (
        ("width_m: 530, height_m: 0.3", "metres"),
        ("width_m: 1", "lacks height_m"),
        ("width_m: 1, height_m: 1, camera_xyz_m: [265, -10, 0]", "camera_xyz_m.*metres"),
    ):
        with pytest.raises(InputError, match=cause):
            screen_from_text(f"{{width_px: 1920, height_px: 1080, {text}}}")


def write_video(path, times_ms, counterclockwise_deg=0):
    image = np.zeros((48, 64, 3), np.uint8)
    image[:16, :16] = 255
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", 30, width=64, height=48, time_base=Fraction(1, 1000))
        stream.codec_context.time_base = Fraction(1, 1000)
        if counterclockwise_deg:
            stream.set_display_rotation(counterclockwise_deg)
        for time_ms in times_ms:
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = time_ms
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return open_pictures(path)


def test_a_variable_frame_rate_keeps_its_times(tmp_path):
    times_ms = [0, 33, 50, 200, 210, 900]
    assert [each.stamp_ns / 1e6 for each in write_video(tmp_path / "é: 1.mp4", times_ms)] == times_ms


@pytest.mark.skipif(not hasattr(av.VideoStream, "set_display_rotation"), reason="this PyAV cannot write the tag")
def test_a_rotation_tag_is_applied(tmp_path):
    first, _ = write_video(tmp_path / "phone.mp4", [0, 33], counterclockwise_deg=90)
    assert first.image.shape == (64, 48, 3)
    assert first.image[-8, 8].min() > 200  # the top left corner has gone to the bottom left


def test_a_folder_is_read_by_its_numbers_with_damaged_files_in_their_places(tmp_path):
    for number in (1, 2, 10):
        cv2.imwrite(str(tmp_path / f"take{number}.PNG"), np.full((8, 8), number, np.uint8))
    for name in ("take3.jpg", "._take1.PNG", "notes.txt"):
        (tmp_path / name).write_text("no picture")
    pictures = list(open_pictures(tmp_path, 10))
    assert [None if each.image is None else each.image[0, 0] for each in pictures] == [1, 2, None, 10]
    assert pictures[-1].stamp_ns == 300_000_000


@pytest.mark.parametrize(
    "matrix", [(-1, 0, 0, 1), (1, 0, 0, -1), (-1, 0, 0, -1), (0, 1, 1, 0), (0, -1, -1, 0), (0, 1, -1, 0), (0, -1, 1, 0)]
)
def test_every_turn_and_mirror_in_an_mp4s_matrix_is_applied(tmp_path, matrix):
    """ISO 14496-12 shows the point (x, y) at (ax + cy, bx + dy)."""
    write_video(path := tmp_path / "tagged.mp4", [0, 33])
    (a, b, c, d), content = matrix, bytearray(path.read_bytes())
    start = content.rfind(b"tkhd") + 44
    content[start : start + 20] = (np.array([a, b, 0, c, d]) << 16).astype(">i4").tobytes()
    path.write_bytes(content)
    image = next(iter(open_pictures(path))).image[..., 0]
    x, y = 7.5 - 31.5, 7.5 - 23.5  # the white corner, from the middle
    found = np.argwhere(image > 128).mean(0) - (np.array(image.shape) - 1) / 2
    assert found[::-1] == pytest.approx([a * x + c * y, b * x + d * y], abs=0.5)


def write_noise(path, frames=40, size=(64, 48), pixel_aspect=None, sound_s=0, **options):
    rng = np.random.default_rng(0)
    with av.open(str(path), "w", options=options) as container:
        video = container.add_stream("mpeg4", 25, width=size[0], height=size[1])
        if pixel_aspect:
            video.codec_context.sample_aspect_ratio = pixel_aspect
        sound = container.add_stream("mp2", 32_000, layout="mono") if sound_s else None
        for _ in range(frames):
            noise = rng.integers(0, 256, (size[1], size[0], 3), np.uint8)
            container.mux(video.encode(av.VideoFrame.from_ndarray(noise, "bgr24")))
        container.mux(video.encode())
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 32_000 * sound_s), np.int16), "s16", "mono")
            silence.sample_rate, silence.pts = 32_000, 0
            container.mux([*sound.encode(silence), *sound.encode()])
    return path


@pytest.mark.parametrize(("stored_px", "pixel_aspect"), [((480, 480), Fraction(4, 3)), ((640, 360), Fraction(3, 4))])
@pytest.mark.parametrize("calibrated_as", ["stored", "shown"])
def test_a_video_of_oblong_pixels_is_seen_as_a_player_shows_it(tmp_path, stored_px, pixel_aspect, calibrated_as):
    video = write_noise(tmp_path / "squeezed.mp4", 2, stored_px, pixel_aspect)
    width_px, height_px = stored_px if calibrated_as == "stored" else (640, 480)
    matrix = [600 * width_px / 640, 0, (width_px - 1) / 2, 0, 600 * height_px / 480, (height_px - 1) / 2, 0, 0, 1]
    values = {"image_width": width_px, "image_height": height_px, "camera_matrix": {"data": matrix}}
    (tmp_path / "camera.yaml").write_text(yaml.safe_dump(values))
    frame = next(iter(Recording(video, SourceSettings(camera_info=str(tmp_path / "camera.yaml"))))).frame
    assert frame.image.shape == (480, 640, 3)
    assert frame.camera.matrix.ravel() == pytest.approx([600, 0, 319.5, 0, 600, 239.5, 0, 0, 1])


@pytest.mark.parametrize("sound_s", [0, 3])
@pytest.mark.parametrize("suffix", ["mkv", "avi", "mp4", "mov"])
def test_a_video_that_is_cut_short_is_said_to_be_and_a_whole_one_is_not(tmp_path, caplog, suffix, sound_s):
    path = write_noise(tmp_path / f"video.{suffix}", sound_s=sound_s, movflags="faststart")
    caplog.clear()
    assert len(list(open_pictures(path))) == 40
    assert not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    assert 0 < len(list(open_pictures(path))) < 40
    stated_s = 1.6 if suffix == "avi" else max(sound_s, 1.6)  # an AVI states only how many frames it has
    assert f"of its {stated_s:.1f} s" in caplog.text.partition("cut short")[2]


CLOCK_S = [1_700_000_000 + step / 1000 for step in (0, 45, 50, 120, 500, 625, 900, 1005, 1250)]


def folder_of(tmp_path, names):
    for number, name in enumerate(names):
        cv2.imwrite(str(tmp_path / f"{name}.png"), np.full((8, 8), number, np.uint8))
    return tmp_path


@pytest.mark.parametrize(
    "name",
    [
        str,
        "rgb_{:.6f}".format,
        lambda time_s: round(time_s * 1000),
        lambda time_s: f"cam0-{round(time_s * 1000)}000000",
        lambda time_s: f"{int(time_s)}.{round(time_s % 1 * 1000) * 10**6}",
    ],
    ids=["a float", "six decimals", "milliseconds", "nanoseconds", "a stamp's two fields"],
)
def test_images_that_a_clock_named_have_its_order_and_its_times(tmp_path, name):
    (tmp_path / "labels.csv").write_text(f"t,x,y,z\n{CLOCK_S[4]},0.1,0.2,0.3\n")
    folder = folder_of(tmp_path, map(name, CLOCK_S))
    moments = list(Recording(folder, SourceSettings(labels=str(tmp_path / "labels.csv"))))
    assert [moment.frame.image[0, 0] for moment in moments] == list(range(9))
    assert [moment.stamp_ns / 1e9 for moment in moments] == pytest.approx(CLOCK_S, abs=1e-5, rel=0)
    assert [moment.index for moment in moments if moment.labels] == [4]
    assert [each.stamp_ns for each in open_pictures(folder, 10)] == [number * 10**8 for number in range(9)]


@pytest.mark.parametrize(
    "names",
    [
        ["take1.2", "take1.9", "take1.10", "take1.11", "take2.1"],
        ["7.05", "7.125", "7.25", "7.5", "12.0"],
        [f"frame{10**12 + number}" for number in range(5)],
    ],
    ids=["counts with a dot", "seconds since the start", "large counts"],
)
def test_other_numbers_give_the_order_alone(tmp_path, names):
    pictures = list(open_pictures(folder_of(tmp_path, names)))
    assert [each.image[0, 0] for each in pictures] == list(range(5))
    assert pictures[3].stamp_ns == 10**8


def test_a_stated_field_of_view_serves_where_there_is_no_calibration():
    settings, image, said = PictureSettings(field_of_view_deg=90), np.zeros((480, 640), np.uint8), []
    assert FrameMaker(settings, warn=said.append).frame(1, image).camera.focal_px == pytest.approx(400)
    assert not said
    assert FrameMaker(settings, Camera(640, 480, MATRIX), warn=said.append).frame(1, image).camera.focal_px == 605
    assert "field_of_view_deg is not used" in said[0]
    with pytest.raises(InputError, match="not radians"):
        PictureSettings.checked({"field_of_view_deg": 1.2})


def test_yaml_whose_aliases_multiply_is_refused():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}' if n else '1'] * 10)}]" for n in range(10)]
    with pytest.raises(InputError, match="over the limit of 100,000 values"):
        screen_from_text("\n".join([*levels, "width_px: *a9", "height_px: 1", "width_m: 1", "height_m: 1"]))
