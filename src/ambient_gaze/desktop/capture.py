"""Pictures of the desktop."""

import cv2
import mss
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.maps import map_shape
from ambient_gaze.desktop.monitors import find_monitor
from ambient_gaze.desktop.session import require_open_desktop
from ambient_gaze.errors import InputError
from ambient_gaze.saliency.gbvs import shrink
from ambient_gaze.saliency.placement import SCREEN_IMAGE_SIDE_PX


class DesktopCapture:
    """One monitor, by its name; with none, the primary one."""

    def __init__(self, monitor_name: str = "") -> None:
        require_open_desktop("the screen")
        monitor = find_monitor(monitor_name)
        if monitor is None:
            raise InputError("cannot capture the screen: the system reports no monitor")
        sides = monitor.left_px, monitor.top_px, monitor.width_px, monitor.height_px
        self._region = dict(zip(("left", "top", "width", "height"), sides, strict=True))
        self._camera = mss.MSS()

    def grab(self) -> Array:
        """BGR, no larger than saliency needs."""
        try:
            image = np.asarray(self._camera.grab(self._region))
        except mss.ScreenShotError:
            raise InputError("cannot capture the screen: has the monitor been unplugged or resized?") from None
        rows, columns = map_shape(image.shape, SCREEN_IMAGE_SIDE_PX)
        return cv2.cvtColor(shrink(image, columns, rows), cv2.COLOR_BGRA2BGR)

    def close(self) -> None:
        self._camera.close()
