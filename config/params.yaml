# Pass a copy as params_file:= or --params-file. docs/settings.md lists every parameter.
# A section applies in whichever namespace its node runs; a misspelt name stops the start.

dep_controller:
  ros__parameters:
    learning: true
    # Anything set here is laid over the preset, for example:
    # kappa: 2.0
    # delay: 0.7
