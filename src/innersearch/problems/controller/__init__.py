"""Models that can be run, and the files that they come from."""

from innersearch.problems.controller.controller import Controller as Controller
