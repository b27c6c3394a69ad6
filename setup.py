"""One description of the package for both pip and colcon."""

from pathlib import Path

from setuptools import find_packages, setup

NAME = "ambient_gaze"
NODES = [
    *("camera", "player", "head_tracker", "eye_cropper", "labeller", "screen_source", "saliency", "gaze_estimator"),
    *("attention", "tf_broadcaster", "visualiser", "viewer", "calibrator", "recorder"),
]


def shared(folder):
    return f"share/{NAME}/{folder}", sorted(str(path) for path in Path(folder).glob("*.*"))


setup(
    name=NAME,
    version="0.1.0",
    description="Head pose and gaze from one ordinary camera, as ROS 2 topics, with no calibration step",
    license="Apache-2.0",
    license_files=["LICENSE", "NOTICE"],
    python_requires=">=3.10",
    package_dir={"": "src"},
    packages=find_packages("src"),
    package_data={"": ["py.typed", "*.csv", "*.html", "*.mp4", "*.npz", "*.tflite", "*.xml", "*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        shared("launch"),
        shared("config"),
    ],
    install_requires=[
        "ai-edge-litert>=1.2",
        "av>=17",
        "click>=8.2",
        "jinja2>=3",
        "joblib>=1.4",
        "matplotlib>=3.10",
        "mcap>=1.6",
        "mss>=10.2",
        "numpy>=1.26",
        "opencv-python>=4.11",  # earlier ones decode a JPEG that is cut short without a word
        "pillow>=10",
        "pip>=23.2",  # downloads the face networks
        "platformdirs>=3",
        "pydantic>=2.7",
        "python-xlib>=0.33",
        "pyyaml>=6",
        "rosbags>=0.11",
        "scikit-learn>=1.4",
        "scipy>=1.15",  # nnls in 1.14 fails on problems that `synthesis` sets
        "screeninfo>=0.8",
        "threadpoolctl>=3.1",
        "tqdm>=4.66",
        "zstandard>=0.22",
    ],
    extras_require={
        # ROS 2 for a machine with no ROS install. PyPI's cv_bridge needs the two caps.
        "ros": [
            "ros-jazzy-rclpy[fastrtps]",
            "ros-jazzy-common-interfaces",
            "cv_bridge",
            "numpy<2.3",
            "opencv-python<5",
        ],
        "dask": ["distributed"],
        "dev": [
            "colcon-bash",
            "colcon-core",
            "colcon-ros",
            "hypothesis",
            "mypy",
            "psutil",
            "pytest",
            "ruff",
            "types-PyYAML",
            "uv",
        ],
    },
    entry_points={
        "console_scripts": [
            f"ambient-gaze = {NAME}.cli.main:main",
            *(f"{node} = {NAME}.ros.executables:{node}" for node in NODES),
        ]
    },
)
