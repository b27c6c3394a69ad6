"""RViz markers of the gaze, the screen and the regions, in the optical frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ambient_gaze.arrays import Array
from ambient_gaze.attention.regions import Solid
from ambient_gaze.drawing import pen
from ambient_gaze.drawing.overlays import ellipse_95
from ambient_gaze.gaze.estimator import Gaze
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.ros.wire import messages

_LINE_M, _LETTER_M = 0.003, 0.03
_IDENTITY = Pose(np.eye(3), np.zeros(3))


class Markers:
    """Collects one picture. It starts by clearing the last, so that nothing lingers."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self.message = MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL)])

    def add_gaze(self, gaze: Gaze) -> None:
        """The ray ends level with the camera, in the ellipse that holds 95% of its spread."""
        length_m = float(np.linalg.norm(gaze.origin_m))
        end_m = gaze.origin_m + length_m * gaze.direction
        arrow_m = (2 * _LINE_M, 5 * _LINE_M, 8 * _LINE_M)
        self._add("gaze", Marker.ARROW, arrow_m, pen.GAZE, points=_points(np.array([gaze.origin_m, end_m])))
        self._add_line("gaze", ellipse_95(end_m, length_m**2 * gaze.direction_covariance)[::2], pen.GAZE)

    def add_screen(self, screen: Screen, pose: Pose) -> None:
        self._add_line("screen", pose.apply(screen.to_metres(pen.rectangle((0, 0), screen.size_px))), pen.MUTED)

    def add_regions(self, solids: Mapping[str, Solid], probabilities: Mapping[str, float], attended: str) -> None:
        for name, solid in solids.items():
            probability, size_m = probabilities.get(name, 0.0), np.maximum(2 * solid.half_size_m, 0.001)
            shape, colour = (
                Marker.SPHERE if solid.is_sphere else Marker.CUBE,
                pen.GOOD if name == attended else pen.MUTED,
            )
            self._add("regions", shape, size_m, colour, 0.2 + 0.6 * probability, solid.pose)
            caption = f"{name} {probability:.0%}"
            self._add("names", Marker.TEXT_VIEW_FACING, (0, 0, _LETTER_M), pen.TEXT, pose=solid.pose, text=caption)

    def _add_line(self, group: str, points_m: Array, colour: pen.Colour) -> None:
        self._add(group, Marker.LINE_STRIP, (_LINE_M, 0, 0), colour, points=_points(points_m))

    def _add(
        self,
        group: str,
        shape: int,
        size_m: Array | tuple[float, float, float],
        colour: pen.Colour,
        opacity: float = 1.0,
        pose: Pose = _IDENTITY,
        **fields: Any,
    ) -> None:
        (x, y, z), (blue, green, red) = map(float, size_m), (level / 255 for level in colour)
        marker = Marker(header=self._header, ns=group, id=len(self.message.markers), type=shape, **fields)
        marker.pose, marker.scale = messages.pose_body(pose), Vector3(x=x, y=y, z=z)
        marker.color = ColorRGBA(r=red, g=green, b=blue, a=opacity)
        self.message.markers.append(marker)


def _points(points_m: Array) -> list[Any]:
    return [messages.point(point_m) for point_m in points_m]
