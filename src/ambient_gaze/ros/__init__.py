"""Everything that needs ROS: the nodes, and the ways to start them."""
