"""The table that `track` writes: one row for every input frame, with an empty cell where there is no value."""

from typing import TextIO

from ambient_gaze.pipeline import FrameResult
from ambient_gaze.recordings.recording import Moment

_HEAD = "head_x,head_y,head_z,head_qx,head_qy,head_qz,head_qw"
_POINT = "gaze_x,gaze_y,gaze_cov_xx,gaze_cov_xy,gaze_cov_yy"
_RAY = "gaze_dx,gaze_dy,gaze_dz"


class TrackTable:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        file.write(f"frame,t,face,{_HEAD},{_POINT},blink,{_RAY}\n")

    def add(self, moment: Moment, result: FrameResult | None) -> None:
        head, gaze = (result.head, result.gaze) if result else (None, None)
        pose, point, ray = "," * 6, "," * 4, "," * 2
        if head:
            pose = ",".join(f"{value:.6f}" for value in (*head.pose.position_m, *head.pose.quaternion_xyzw))
        if gaze:
            ray = ",".join(f"{value:.6f}" for value in gaze.direction)
            if gaze.point_px is not None and gaze.covariance_px2 is not None:
                point = ",".join(f"{value:.2f}" for value in (*gaze.point_px, *gaze.covariance_px2.flat[[0, 1, 3]]))
        blink = int(bool(result and result.blink))
        self._file.write(f"{moment.index},{moment.elapsed_s:.6f},{int(bool(head))},{pose},{point},{blink},{ray}\n")
