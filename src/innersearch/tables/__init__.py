"""Tables, their intervals and provenance, their comparison, and the look of figures."""
