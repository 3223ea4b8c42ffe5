"""What every kind of model shares: one interface, the closed loop, and its tools."""
