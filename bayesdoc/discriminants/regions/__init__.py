"""Find where on a line each action has the least risk."""
