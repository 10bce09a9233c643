<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS 3 asks each newcomer for its message types, and can crash while it reads the
     replies. ROS matches types by name and does not need them. -->
<profiles xmlns="http://www.eprosima.com">
  <!-- With the range LOCALHOST alone, ROS listens on every interface and obeys any machine that
       names this one as a static peer. This transport comes first, and takes the ports. -->
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="dep_controller" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>loopback</transport_id></userTransports>
      <!-- A newcomer announces itself before it listens, so it misses quick replies and waits for
           the others' next announcement. At the usual 3 s, so would `dep arm stop`. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>200000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
      <propertiesPolicy>
        <properties>
          <property>
            <name>fastdds.type_propagation</name>
            <value>disabled</value>
          </property>
        </properties>
      </propertiesPolicy>
    </rtps>
  </participant>
</profiles>
