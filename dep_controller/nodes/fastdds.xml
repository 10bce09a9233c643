<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS 3 asks each newcomer for its message types, and can crash while it reads the
     replies. ROS matches types by name and does not need them. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="dep_controller" is_default_profile="true">
    <rtps>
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
