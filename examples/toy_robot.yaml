# The arm file of the toy robot. List as many muscles as you like, from three up.
muscles: [east, north, west, south]
stiffness: 500         # N/m at the tendon
scaling:
  travel: 0.02         # m; the controller asks for no more.
  pretension: 40       # N in the central pose
  force: 30            # N; about the rise in tension that a strong push makes.
# Only the guard reads these, so they do nothing with `--arm external`.
limits:
  travel: 0.04
  speed: 0.2
  min_tension: 10
  max_tension: 150
  overload: 200
