<?xml version="1.0" encoding="UTF-8"?>
<!-- The profile of network:=localhost. The discovery range LOCALHOST alone still answers a host that names this one. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>${AMBIENT_GAZE_SEGMENT_BYTES}</segment_size>
    </transport_descriptor>
    <!-- This transport takes each port first, so the one that ROS adds for all interfaces cannot listen anywhere.
         FILTER_DIFFERENT_HOST would not do: it takes this machine for another as soon as an IP address changes. -->
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <interfaceWhiteList>
        <address>127.0.0.1</address>
      </interfaceWhiteList>
      <!-- ROS looks for 32 other processes, and a domain has ports for 120. -->
      <maxInitialPeersRange>120</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="ambient_gaze" is_default_profile="true">
    <rtps>
      <builtin>
        <!-- As in fastdds.xml. -->
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>300000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
        <mutation_tries>120</mutation_tries>
      </builtin>
      <userTransports>
        <transport_id>shared_memory</transport_id>
        <transport_id>loopback</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
