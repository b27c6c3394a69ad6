<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's shared-memory segment is 0.5 MiB by default, less than one camera frame, so frames get lost. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>room_for_frames</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="ambient_gaze" is_default_profile="true">
    <rtps>
      <!-- A process that starts often misses our first answer, and would wait 3 s for the next announcement. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>300000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
      <userTransports>
        <transport_id>room_for_frames</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
