"""The seeded trees and dictionaries of Figure 1."""
