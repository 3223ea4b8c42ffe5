"""The models of the paper's class, whether they were constructed or trained."""
