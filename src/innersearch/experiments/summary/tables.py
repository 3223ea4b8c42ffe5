from innersearch.results.keys import Table

TABLES = {"summary": Table(keys=["table", "row", "column"])}
