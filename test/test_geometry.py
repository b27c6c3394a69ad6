import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ambient_gaze.eyes.crop import EYE_CENTRES_M, crop_eyes, from_angles, to_angles, view_axes
from ambient_gaze.geometry.camera import Camera, Frame
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose, unit, yaw_pitch_roll_deg
from ambient_gaze.geometry.screen import Screen

ROTATIONS = [*Rotation.random(50, random_state=0), Rotation.identity(), Rotation.from_rotvec([0, np.pi, 0])]
MATRIX = np.array([[610.0, 0, 330], [0, 600, 235], [0, 0, 1]])
CAMERAS = {
    "pinhole": Camera(640, 480, MATRIX),
    "plumb_bob": Camera(640, 480, MATRIX, np.array([-0.2, 0.08, 0.002, -0.003, 0.0])),
    "equidistant": Camera(640, 480, MATRIX, np.array([0.05, -0.01, 0.0, 0.0]), equidistant=True),
}


def test_quaternions_and_angles_agree_with_scipy():
    for rotation in ROTATIONS:
        pose = Pose.from_quaternion(rotation.as_quat(), np.zeros(3))
        assert pose.rotation == pytest.approx(rotation.as_matrix(), abs=1e-9)
        assert abs(pose.quaternion_xyzw @ rotation.as_quat()) == pytest.approx(1)
        angles_deg = yaw_pitch_roll_deg(FACING_CAMERA @ rotation.as_matrix())
        assert (Rotation.from_euler("ZYX", angles_deg, degrees=True) * rotation.inv()).magnitude() < 1e-6


def test_poses_compose_and_invert():
    rng = np.random.default_rng(0)
    first, second = (Pose(rotation.as_matrix(), rng.normal(size=3)) for rotation in ROTATIONS[:2])
    points = rng.normal(size=(5, 3))
    assert (first @ second).apply(points) == pytest.approx(first.apply(second.apply(points)))
    assert first.inverse().apply(first.apply(points)) == pytest.approx(points)


@pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)
def test_normalising_undoes_projection(camera):
    points = np.random.default_rng(1).uniform([-0.2, -0.15, 0.5], [0.2, 0.15, 1.5], (40, 3))
    assert camera.normalise(camera.project(points)) == pytest.approx(points[:, :2] / points[:, 2:], abs=1e-6)


@pytest.mark.parametrize("tilt_deg", [-20, 0, 15])
def test_a_ray_to_a_screen_point_hits_it(tilt_deg):
    screen = Screen(1920, 1080, 0.53, 0.3, camera_tilt_deg=tilt_deg)
    points_px, eye_m = np.random.default_rng(2).uniform(0, screen.size_px, (20, 2)), np.array([0.05, 0.02, 0.6])
    directions = unit(screen.pose().apply(screen.to_metres(points_px)) - eye_m)
    assert screen.hit_px(screen.pose(), eye_m, directions) == pytest.approx(points_px)
    assert np.isnan(screen.hit_px(screen.pose(), eye_m, -directions)).all()


def test_a_camera_tilted_down_sees_the_room_higher_and_the_screens_right_on_its_left():
    pose = Screen(100, 100, 0.5, 0.3, (0.25, 0.0, 0.0), camera_tilt_deg=30).pose()
    assert pose.apply(np.array([0.35, 0, -1])) == pytest.approx([-0.1, -0.5, np.sqrt(0.75)])


def test_angles_and_directions_are_inverses():
    angles_rad = np.random.default_rng(3).uniform(-1.2, 1.2, (30, 2))
    assert to_angles(3 * from_angles(angles_rad)) == pytest.approx(angles_rad)


@pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)
@pytest.mark.parametrize("distance_m", [0.3, 0.8])
def test_each_eye_lands_in_the_middle_of_its_crop(camera, distance_m):
    turn = Rotation.from_euler("ZYX", [25, -10, 20], degrees=True).as_matrix()
    head = Pose(FACING_CAMERA @ turn, np.array([0.2, -0.1, 1]) * distance_m)
    image = np.zeros((480, 640), np.uint8)
    for centre_px in camera.project(head.apply(EYE_CENTRES_M)):
        cv2.circle(image, np.round(centre_px * 16).astype(int).tolist(), 48, 255, -1, cv2.LINE_AA, shift=4)
    for crop in np.hsplit(crop_eyes(Frame(0, image, camera), head).image.astype(float), 2):
        moments = cv2.moments(crop - crop.min())
        assert [moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]] == pytest.approx(
            [31.5, 23.5], abs=0.4
        )
    assert np.linalg.det(view_axes(head)) == pytest.approx(1)


def test_eyes_outside_the_picture_give_a_crop_all_the_same():
    head = Pose(FACING_CAMERA, np.array([2.0, 0, 0.5]))
    eyes = crop_eyes(Frame(0, np.zeros((480, 640, 3), np.uint8), CAMERAS["pinhole"]), head)
    assert eyes.image.shape == (48, 128)


def test_the_slopes_of_a_hit_agree_with_finite_differences():
    screen, eye_m, direction = Screen(1920, 1080, 0.5, 0.3), np.array([0.1, 0.05, 0.6]), np.array([-0.3, 0.2, -0.9])
    pose, steps = screen.pose(20), 1e-6 * np.eye(3)
    differences_px = screen.hit_px(pose, eye_m, direction + steps) - screen.hit_px(pose, eye_m, direction - steps)
    assert screen.hit_slopes_px(pose, eye_m, direction) == pytest.approx(differences_px / 2e-6, rel=1e-5, abs=1e-3)
    assert np.isnan(screen.hit_slopes_px(pose, eye_m, -direction)).all()
