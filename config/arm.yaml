# An arm file, with the simulated arm's values. Copy it to describe another robot, and pass the
# copy as arm_file:= or --arm-file. Anything left out keeps the value shown here.
# docs/settings.md explains each entry; hardware/ has the file for the Myorobotics arm.

format: 1
muscles:
  [shoulder_1, shoulder_2, shoulder_3, shoulder_4, shoulder_5, shoulder_6, shoulder_7,
   elbow_flexor, elbow_extensor]
stiffness: 8000  # N/m at the tendon
calibration: nominal

scaling:
  travel: 0.022     # m
  force: 276        # N
  pretension: 27.6  # N

limits:
  travel: 0.065     # m
  speed: 0.16       # m/s
  min_tension: 23   # N
  max_tension: 210  # N
  reserve: 0        # N
  overload: 276     # N
  lookahead: 0.1    # s
  take_up: 0.012    # m
