#!/bin/sh
# `make gazebo` installs this as .gazebo/bin/dep: the checkout's dep, with that folder's Gazebo.
DEP_GAZEBO=$(dirname "$(dirname "$(readlink -f "$0")")")
export DEP_GAZEBO
exec "$DEP_GAZEBO/../.venv/bin/dep" "$@"
