"""A proof that given weights search every tree rightly. docs/proof.md has the argument."""
