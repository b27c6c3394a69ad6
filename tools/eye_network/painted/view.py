"""Each shot's head and gaze, and where each pixel of its crops falls. The axes are right, up and toward the camera."""

import numpy as np
from scipy.spatial.transform import Rotation

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import EYE_HEIGHT_PX, EYE_WIDTH_PX, PIXEL_M
from tools.eye_network.painted.brush import PIXEL_MM, SIDE, Dice, Number, look_up
from tools.eye_network.samples import SHOTS, random_heads_and_eyes_deg

WIDTH_MM, HEIGHT_MM = 1000 * PIXEL_M * EYE_WIDTH_PX, 1000 * PIXEL_M * EYE_HEIGHT_PX
_RIGHT, _UP = np.meshgrid(
    np.arange(PIXEL_MM / 2, WIDTH_MM, PIXEL_MM, dtype="f4") - WIDTH_MM / 2,
    HEIGHT_MM / 2 - np.arange(PIXEL_MM / 2, HEIGHT_MM, PIXEL_MM, dtype="f4"),
)
MOST_TURN_DEG = 35.0  # a height map has no side to show
CROP_AHEAD_MM = 10.0  # the crops are centred on the front of the eyeball
LENS_AHEAD_MM = 25.0
TRACKED_PITCH_DEG = -5.0  # what the head tracker gives for real people who face the camera


class View:
    def __init__(self, dice: Dice, face_ahead: Array, lens_shrink: float) -> None:
        """`lens_shrink` is how much smaller spectacles make the eyes look, as a share."""
        heads_deg, eyes_deg = random_heads_and_eyes_deg(dice.rng)
        turns = Rotation.from_euler("YX", heads_deg.clip(-MOST_TURN_DEG, MOST_TURN_DEG), degrees=True)
        self._turn = np.float32(turns.as_matrix()).transpose(1, 2, 0)[..., None, None, None]
        self.aside_deg, self.down_deg = np.float32(eyes_deg.T)[..., None, None, None]  # of the eyes in the head

        right, up, forward = turns.apply(_direction(eyes_deg)).T
        self.gaze_rad = np.c_[np.arctan2(right, forward), -np.arcsin(up)]
        tracking_deg = dice.about([0, TRACKED_PITCH_DEG], [2, 4.5]) + dice.about(0, 1.5, (SHOTS, 2))
        self.facing = turns.apply([0, 0, 1])[:, :2] * [1, -1] + np.radians(tracking_deg)
        # An eye's own axis is off the line of sight: outward, less what both turn in to meet, and a little up or down.
        outward_deg, down_deg = dice.about(2, 1.6), dice.about(0, 1)
        kappa_deg = np.array([[-outward_deg, down_deg], [outward_deg, down_deg]]) + dice.about(0, 0.8, (2, 2))
        axes = np.stack([turns.apply(_direction(eyes_deg + each)) for each in kappa_deg], axis=1)
        self.eye_axes = np.float32(axes).transpose(2, 0, 1)[..., None, None]  # three pictures of one pixel

        # The tracker puts each crop a little off, and takes every face to be of the average size.
        scale, (ahead_right, ahead_up) = dice.about(0.96, 0.06), self._turn[:2, 2]
        right = (_RIGHT + dice.each_shot(0, 0.8) + SIDE * dice.about(0, 0.7)) * scale
        up = (_UP + dice.each_shot(dice.about(0.9, 1.0), 0.6) + SIDE * dice.about(0, 0.3)) * scale
        self._before_lens = right + CROP_AHEAD_MM * ahead_right, up + CROP_AHEAD_MM * ahead_up
        self.right, self.up = (
            place + lens_shrink * (place - LENS_AHEAD_MM * ahead)
            for place, ahead in zip(self._before_lens, (ahead_right, ahead_up), strict=True)
        )
        self.on_skin = self._on_plane(self.right, self.up, CROP_AHEAD_MM)
        for _ in range(3):
            self.on_skin = self._on_plane(self.right, self.up, look_up(face_ahead, *self.on_skin))

    @property
    def head_up(self) -> Array:
        """The sine of the head's turn upward."""
        return self._turn[1, 2]

    def on_lens(self, ahead_mm: float) -> tuple[Array, Array]:
        return self._on_plane(*self._before_lens, ahead_mm)

    def of_each_side(self, maps: Array) -> Array:
        outward, up = self.on_skin
        return np.stack([look_up(maps[side], outward[:, side], up[:, side]) for side in (0, 1)], axis=1)

    def _on_plane(self, right: Array, up: Array, ahead: Number) -> tuple[Array, Array]:
        """Outward and up in the head, where the pixels' rays meet a surface that is so far ahead."""
        turn = self._turn
        in_head_up = (up - turn[1, 2] * ahead) / turn[1, 1]
        return SIDE * (right - turn[0, 1] * in_head_up - turn[0, 2] * ahead) / turn[0, 0], in_head_up


def _direction(right_and_down_deg: Array) -> Array:
    return Rotation.from_euler("YX", right_and_down_deg, degrees=True).apply([0, 0, 1])
