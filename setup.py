from setuptools import find_packages, setup

setup(
    name="ambient_gaze",
    version="0.1.0",
    package_dir={"": "src"},
    packages=find_packages("src"),
    entry_points={"console_scripts": ["ambient-gaze = ambient_gaze.cli.main:main"]},
)
