<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com">
  <!-- With the range LOCALHOST alone, ROS listens on every interface and obeys any machine that
       names this one as a static peer. This transport comes first, and takes the ports. -->
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <!-- The usual 208 kB would lose the weights of 120 muscles. -->
      <receiveBufferSize>4194304</receiveBufferSize>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="dep_controller" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>loopback</transport_id></userTransports>
      <!-- Offer no shared memory. A peer that is killed while it writes there keeps its lock, and
           the survivor hangs or crashes. -->
      <defaultUnicastLocatorList>
        <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
      </defaultUnicastLocatorList>
      <!-- A newcomer announces itself before it listens, so it misses quick replies and waits for
           the others' next announcement. At the usual 3 s, so would `dep arm stop`. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>200000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
      <!-- Fast DDS 3 asks each newcomer for its message types, and can crash while it reads the
           replies. ROS matches types by name and does not need them. -->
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
