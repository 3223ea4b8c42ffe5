"""What any program needs: whole files, progress and random streams."""
