"""The cells of a grid, gathered in one table, one figure and one LaTeX document."""
