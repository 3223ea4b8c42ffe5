"""The experiments on the constructions of section 3 and Appendix B."""
