"""A pool of densities for any table, and the members that exist nowhere else."""
