"""Trees, teachers and dictionaries. Nothing here imports torch."""
