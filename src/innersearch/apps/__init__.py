"""`solve`, `explore`, the Game of 24, and the page that shows a walk."""
