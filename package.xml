<?xml version="1.0"?>
<package format="3">
  <name>ambient_gaze</name>
  <version>0.1.0</version>
  <description>Head pose and gaze from one ordinary camera, as ROS 2 topics, with no calibration step</description>
  <maintainer email="noreply@example.invalid">The ambient_gaze project</maintainer>
  <license>Apache-2.0</license>

  <!-- The Python libraries come from pip: setup.py lists them, and docs/install.md gives the steps. -->
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>cv_bridge</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
