<!-- Gazebo's window, without the tools that move or delete the arm behind its tendons' back. -->
<gui>
  <plugin filename="MinimalScene" name="3D View">
    <gz-gui>
      <title>3D View</title>
      <property key="state" type="string">docked</property>
      <property key="showTitleBar" type="bool">false</property>
    </gz-gui>
    <engine>ogre2</engine>
    <scene>scene</scene>
    <ambient_light>0.6 0.6 0.6</ambient_light>
    <background_color>0.85 0.88 0.92</background_color>
    <camera_pose>0.42 -0.42 -0.02 0 0.3 2.12</camera_pose>
    <camera_clip><near>0.02</near><far>100</far></camera_clip>
  </plugin>
  <plugin filename="GzSceneManager" name="GzSceneManager">
    <gz-gui>
      <property key="state" type="string">floating</property>
      <property key="showTitleBar" type="bool">false</property>
      <property key="width" type="double">5</property>
      <property key="height" type="double">5</property>
    </gz-gui>
  </plugin>
  <plugin filename="InteractiveViewControl" name="InteractiveViewControl">
    <gz-gui>
      <property key="state" type="string">floating</property>
      <property key="showTitleBar" type="bool">false</property>
      <property key="width" type="double">5</property>
      <property key="height" type="double">5</property>
    </gz-gui>
  </plugin>
  <plugin filename="MarkerManager" name="MarkerManager">
    <gz-gui>
      <property key="state" type="string">floating</property>
      <property key="showTitleBar" type="bool">false</property>
      <property key="width" type="double">5</property>
      <property key="height" type="double">5</property>
    </gz-gui>
  </plugin>
  <plugin filename="WorldControl" name="World control">
    <gz-gui>
      <property key="state" type="string">floating</property>
      <property key="showTitleBar" type="bool">false</property>
      <property key="width" type="double">170</property>
      <property key="height" type="double">72</property>
      <property key="z" type="double">1</property>
      <anchors target="3D View">
        <line own="left" target="left"/>
        <line own="bottom" target="bottom"/>
      </anchors>
    </gz-gui>
    <play_pause>true</play_pause>
    <step>true</step>
    <start_paused>true</start_paused>
    <use_event>false</use_event>
  </plugin>
  <plugin filename="WorldStats" name="World stats">
    <gz-gui>
      <property key="state" type="string">floating</property>
      <property key="showTitleBar" type="bool">false</property>
      <property key="width" type="double">290</property>
      <property key="height" type="double">110</property>
      <property key="z" type="double">1</property>
      <anchors target="3D View">
        <line own="right" target="right"/>
        <line own="bottom" target="bottom"/>
      </anchors>
    </gz-gui>
    <sim_time>true</sim_time>
    <real_time_factor>true</real_time_factor>
  </plugin>
</gui>
