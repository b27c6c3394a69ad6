"""Calibrations, screens, videos and folders of images."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
import yaml

from ambient_gaze.errors import InputError
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.recordings.camera_info import fit_camera, read_camera
from ambient_gaze.recordings.frames import FrameMaker
from ambient_gaze.recordings.pictures import open_pictures
from ambient_gaze.recordings.screen_file import screen_from_text, screen_to_text
from ambient_gaze.recordings.settings import OrientationSettings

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
        FrameMaker(OrientationSettings(), camera).frame(1, wide)
    assert FrameMaker(OrientationSettings(), camera, True, said.append).frame(1, wide).camera.width_px == 1280
    assert len(said) == 1


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation_deg", [0, 90, 180, 270])
def test_the_calibration_turns_with_the_picture(rotation_deg, mirrored):
    camera, image = Camera(640, 480, MATRIX, np.array(COEFFICIENTS)), np.zeros((480, 640), np.uint8)
    image[70, 550] = 255
    x, y = camera.normalise(np.array([550.0, 70.0]))
    for _ in range(rotation_deg // 90):
        x, y = -y, x
    frame = FrameMaker(OrientationSettings(mirrored=mirrored, rotation_deg=rotation_deg), camera).frame(1, image)
    seen_px = frame.camera.project(np.array([-x if mirrored else x, y, 1]))
    assert seen_px == pytest.approx(np.argwhere(frame.image)[0, ::-1], abs=0.01)


def test_a_screen_survives_as_text_and_slips_are_named():
    screen = Screen(1920, 1080, 0.53, 0.3, (0.2, 0.31, 0.0), -12.0)
    assert screen_from_text(screen_to_text(screen)) == screen
    for text, cause in (("width_m: 530, height_m: 0.3", "metres"), ("width_m: 1", "lacks height_m")):
        with pytest.raises(InputError, match=cause):
            screen_from_text(f"{{width_px: 1920, height_px: 1080, {text}}}")


def write_video(path, times_ms, counterclockwise_deg=0):
    image = np.zeros((48, 64, 3), np.uint8)
    image[:16, :16] = 255
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", 30, width=64, height=48, time_base=Fraction(1, 1000))
        stream.codec_context.time_base = Fraction(1, 1000)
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
