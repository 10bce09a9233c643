# What `make gazebo` installs in .gazebo: Gazebo Jetty with its Python bindings.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - numpy
  - gz-sim=10.1
  - gz-sim-python=10.1
  - gz-math-python
  - gz-msgs-python
  - gz-transport-python
  - gz-tools
