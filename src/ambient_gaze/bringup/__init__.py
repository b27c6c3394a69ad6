"""Which nodes start, with which settings and in which environment. Nothing here needs ROS."""
