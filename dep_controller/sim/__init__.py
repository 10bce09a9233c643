"""The simulated arm and its scenes."""
