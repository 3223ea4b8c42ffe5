from innersearch.results.keys import Table

TABLES = {
    "attention": Table(keys=["head", "step", "source"]),
}
