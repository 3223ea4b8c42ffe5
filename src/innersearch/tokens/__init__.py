"""Each problem's tokens, teacher and stop rule. Nothing here knows of weights."""
