#!/bin/sh
# Brings up a SocketCAN interface for the arm: sudo ./can-up.sh [can0]
# A name that starts with vcan makes a virtual one, for `dep emulate --socketcan vcan0`.
set -eu
interface=${1:-can0}

case $interface in
vcan*)
    [ -e "/sys/class/net/$interface" ] || ip link add dev "$interface" type vcan
    ;;
*)
    ip link set dev "$interface" down  # This also drops the targets that are still queued.
    # The boards sample at 70 % of a bit. There is no automatic restart after a bus-off:
    # find the cause, then run this again.
    ip link set dev "$interface" type can bitrate 1000000 sample-point 0.7
    ;;
esac
# The driver asks for a receive buffer of 2 MiB, and the kernel silently caps it at this.
[ "$(sysctl -n net.core.rmem_max)" -ge 2097152 ] || sysctl -qw net.core.rmem_max=2097152
# The usual 10 frames barely hold one cycle's targets. Many more would deliver stale ones.
ip link set dev "$interface" txqueuelen 32 up
