"""Models of the paper's class, trained from random weights and tested on far larger trees."""
