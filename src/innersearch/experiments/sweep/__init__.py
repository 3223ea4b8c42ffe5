"""Figure 1, left: the constructed controller as Λ_B varies."""
