"""Figure 1, which joins the sweep and the training."""
