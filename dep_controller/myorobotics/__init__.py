"""The physical arm: its driver, its commissioning and an emulator of its boards."""
