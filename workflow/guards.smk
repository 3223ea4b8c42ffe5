# These rules never run. Each stops a plan that needs it, with a message.
from urllib.parse import quote, unquote

from innersearch.pipeline.ownership import STATE
from innersearch.pipeline.planning.recipes import UNKNOWN_RESULT, refuse_unknown

MISNAMED_RESULT = f"{STATE}/misnamed/{{quoted}}"


# Snakemake looks for this input only if no rule of the user's comes first for that path.
@exit_on_bad_input()
def refusal_if_misnamed(wildcards):
    if helpers.spellings.usual(wildcards.path):
        return local(MISNAMED_RESULT.format(quoted=quote(wildcards.path, safe="")))
    return local(f"{STATE}/no-rule-makes-that-file")  # so the rule does not apply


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
        refusal_if_misnamed,
    output:
        local("{path}"),
    wildcard_constraints:
        path=helpers.spellings.pattern(),


rule misnamed_result:
    input:
        exit_on_bad_input()(lambda wildcards: helpers.spellings.refuse(unquote(wildcards.quoted))),
    output:
        local(MISNAMED_RESULT),
    wildcard_constraints:
        quoted=".+",
