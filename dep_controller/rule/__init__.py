"""The learning rule, its settings, and smooth changes between modes."""
