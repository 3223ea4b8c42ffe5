"""What a rule passes to its module.

Snakemake reruns a job when its `job` parameter changes, that is, the module's sources or the
settings that the rule names.
"""

import json
from typing import Any

from innersearch.pipeline.sources import source_hash
from innersearch.settings import Plan

RUN_MODULE = "{PYTHON:q} -m {params.module} {params.job:q} {params.files:q} 2>&1 | tee {log:q} >&2"


def job_params(plan: Plan, module: str, **sections: str) -> dict[str, Any]:
    """The parameters of a rule that runs `module` on some settings: `sweep="gap epsilon"`."""
    module = f"innersearch.{module}"

    def job(wildcards: Any) -> str:
        variant = plan.variants[wildcards.variant]
        settings = {
            f"{section}.{name}": getattr(getattr(variant, section), name)
            for section, names in sections.items()
            for name in names.split()
        }
        named = dict(wildcards.items())
        return json.dumps(
            {"source_hash": source_hash(module), "wildcards": named, "settings": settings}
        )

    def files(wildcards: Any, input: Any, output: Any) -> str:
        return json.dumps({"input": dict(input.items()), "output": dict(output.items())})

    return {"module": module, "job": job, "files": files}
