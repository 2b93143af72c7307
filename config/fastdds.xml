<?xml version="1.0" encoding="UTF-8"?>
<!-- A template that each node fills in. Fast DDS's own 512 KB of shared memory cannot hold a frame. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shm</transport_id>
      <type>SHM</type>
      <segment_size>{segment_bytes}</segment_size>
      <port_queue_capacity>2048</port_queue_capacity>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="offroad_perception" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>shm</transport_id>{udp}</userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <port><offsetd3>{port_offset}</offsetd3></port>
      {discovery}
    </rtps>
  </participant>
</profiles>
