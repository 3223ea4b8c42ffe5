"""One folder for each stage of the workflow; docs/architecture.md describes them."""
