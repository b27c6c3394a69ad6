"""The same for EyeTrax, in its own environment: python speed_peer.py VIDEO LANDMARKER

It finds its features and predicts on every frame. It learns only by calibration, so it is trained once and that is not
timed.
"""

import json
import sys
import time

import cv2
import numpy as np
from eyetrax import GazeEstimator


def main(video, landmarker):
    cv2.setNumThreads(1)
    estimator = GazeEstimator(face_landmarker_model=landmarker)  # given the file, it downloads nothing
    capture = cv2.VideoCapture(video, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    spent_s, frames, faces, first_gaze_s = 0.0, 0, 0, None
    while (image := capture.read()[1]) is not None:
        start_s = time.process_time()
        features, _ = estimator.extract_features(image)
        if first_gaze_s and features is not None:
            estimator.predict(features[None])
        spent_s += time.process_time() - start_s
        frames, faces = frames + 1, faces + (features is not None)
        if not first_gaze_s and features is not None:
            generator = np.random.default_rng(0)
            estimator.train(features + generator.normal(0, 0.01, (9, len(features))), generator.random((9, 2)))
            first_gaze_s = time.time()
    print(json.dumps({"ms": {"all": 1000 * spent_s / frames}, "faces": faces / frames, "first_s": first_gaze_s}))


if __name__ == "__main__":
    main(*sys.argv[1:])
