"""The ways to integrate a density over a decision region."""
