# These rules never run. Each stops a plan that needs it, with a message.
from innersearch.pipeline.planning.recipes import UNKNOWN_RESULT, refuse_unknown
from innersearch.pipeline.planning.spellings import MISNAMED_RESULT


rule result_without_provenance:
    input:
        exit_on_bad_input()(lambda wildcards: refuse_unknown(wildcards.result)),
    output:
        UNKNOWN_RESULT,
    wildcard_constraints:
        result=".+",


# `local` keeps a module's prefix off these paths.
rule result_by_another_path:
    input:
        exit_on_bad_input()(lambda wildcards: local(helpers.spellings.guard(wildcards.path))),
    output:
        local("{path}"),
    wildcard_constraints:
        path=helpers.spellings.pattern(),


rule misnamed_result:
    input:
        exit_on_bad_input()(lambda wildcards: helpers.spellings.refuse(wildcards.quoted)),
    output:
        local(MISNAMED_RESULT),
    wildcard_constraints:
        quoted=".+",
