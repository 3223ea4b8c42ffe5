"""The model class of section 2.3, and ways to evaluate it. Nothing here knows of trees."""
