# The settings that are changed most, at their defaults; docs/reference.md has all of them.
# Copy this file, and name it as params_file:=FILE (launch) or --params-file FILE (ambient-gaze run).
/**:
  ros__parameters:
    source: "0"             # a camera's number or /dev path, a video, or a folder of images
    camera_info: ""         # from camera_calibration; empty assumes a typical webcam
    field_of_view_deg: 0.0  # from corner to corner, for a camera with no calibration
    mirrored: false
    rotation_deg: 0
    screen: auto            # a file like screen.yaml, auto or none
    method: fused           # fused, manifold, saliency_gp or synthesis
    head_method: landmarks  # landmarks or particle
    pupil_distance_mm: 0.0  # 0: unknown
    profile: ""             # keeps what is learned from one run to the next
    freeze: false
    mouse: false            # learn from clicks anywhere on the desktop
    capture_screen: false   # learn from what the desktop shows
    regions: ""             # named regions for the attention node
    models_dir: ""          # for a machine that is offline
