<?xml version="1.0" encoding="UTF-8"?>
<!-- fastdds.xml without its loopback transport. The comments are there. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="dep_controller" is_default_profile="true">
    <rtps>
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
