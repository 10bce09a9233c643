"""The arm paper's experiments on the arm."""
