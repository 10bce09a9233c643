# Each body wants its own gain: raise kappa until a motion keeps itself going.
dep_controller:
  ros__parameters:
    preset: arm-paper
    kappa: 1.0
