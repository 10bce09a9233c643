"""The physical arm: its boards' protocol, the driver, commissioning and an emulator."""
