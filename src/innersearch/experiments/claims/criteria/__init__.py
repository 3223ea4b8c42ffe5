"""The paper's claims, each with the criterion that turns tables into a verdict."""
