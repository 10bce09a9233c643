"""What every arm shares: the arm file, the guard and the body interface."""
