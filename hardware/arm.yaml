# The arm file of a nine-muscle Myorobotics arm. Copy it, and give the copy to every command as
# --arm-file. `dep doctor --arm-file FILE` checks it. docs/hardware.md has the steps.
# Anything left out keeps the value shown here. `dep arm calibrate` fills in what it measures.

format: 1
muscles: [shoulder_1, shoulder_2, shoulder_3, shoulder_4, shoulder_5, shoulder_6, shoulder_7,
          elbow_flexor, elbow_extensor]
calibration: nominal  # A label; snapshots remember it.
stiffness: 8000       # N/m at the tendon

scaling:
  travel: 0.022     # m that the controller may ask for, either way from the central pose
  force: 276        # N
  pretension: 27.6  # N; the least tension in the central pose

limits:
  travel: 0.045     # m; check that your arm can go this far on every muscle.
  min_tension: 23   # N; below it a winch reels in.
  max_tension: 210  # N; above it a winch pays out.
  overload: 276     # N; the soft spring's rating. Half a second above it is a fault.
  take_up: 0.012    # m of slack that a holding muscle may reel in
  lookahead: 0.1    # s
  # Leave speed and reserve out, and they follow the duty. At 25 % the reserve keeps every muscle
  # of an enabled arm 56 N tauter, so that a push does not slacken it; see docs/safety.md.

hardware:
  # A SocketCAN interface such as can0, or the path of a serial-line adapter.
  # --port takes its place.
  port: ""
  baud: 2000000  # Nine boards need at least 786000. An adapter with native USB ignores it.

  # The boards' duty limit in %. Nothing else on a board limits force, and with the host dead
  # nothing else does at all: a winch stalls at about 30 N for each %. The default is 25.
  # Changing duty, gain, cycle or an id takes a `dep arm configure`.
  # duty: 25
  gain: 1000  # The boards' P gain. At 25 %, an error of 1.1 mm gives the whole duty.
  cycle: 50   # The boards' period in steps of 0.1 ms

  # Check these three against your muscles.
  counts_per_turn: 108544  # 512 lines x 4 edges x 53:1
  reel_radius: 0.0045      # m
  spring: soft             # soft, middle or hard

  # Each board needs a node of its own. Its CAN ids follow from that, unless you give
  # reference_id, actual_id and gains_id; write those in hex, as in 0x110.
  # Leave the signs encoder, winding and spring to `dep arm calibrate`: with a wrong one a
  # board runs away at power-up.
  boards:
    shoulder_1: {node: 1}
    shoulder_2: {node: 2}
    shoulder_3: {node: 3}
    shoulder_4: {node: 4}
    shoulder_5: {node: 5}
    shoulder_6: {node: 6}
    shoulder_7: {node: 7}
    elbow_flexor: {node: 8}
    elbow_extensor: {node: 9}
