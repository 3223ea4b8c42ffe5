"""What Figure 1, right, depends on, among the choices that the paper leaves open."""
