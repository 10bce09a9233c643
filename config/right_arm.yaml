# The arm in the namespace /right sees the one in /left. launch/two_arms.launch.py starts both.

dep_controller:
  ros__parameters:
    partner_lengths: /left/tendon_lengths
    partner_springs: /left/spring_sensors
    partner_weight: 1.0  # -1 does the opposite of the partner; 0 ignores it.
    partner_delay: 0.0  # s
