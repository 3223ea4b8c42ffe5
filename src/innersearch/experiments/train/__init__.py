"""Figure 1, right: controllers trained from random weights."""
