report: "../report/overview.rst"


# The overview shows the verdicts wherever they exist, whichever target the report is of.
claims_tables = {variant: Path("results", variant, "claims.csv") for variant in plan.variants}
config["claims_tables"] = {v: str(p.resolve()) * p.exists() for v, p in claims_tables.items()}


def reported(figure):
    return report(
        f"figures/{{variant}}/{figure}.png",
        caption=f"../report/{figure}.rst",
        category="{variant}",
        labels={"figure": figure},
    )
