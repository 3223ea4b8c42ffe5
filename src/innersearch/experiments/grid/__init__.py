"""The cells of a grid, gathered in one table and one figure."""
