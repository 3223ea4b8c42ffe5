# These rules never run. Each stops a plan that needs it, with a message.
import os
import re

from innersearch.pipeline.planning.recipes import UNKNOWN_RESULT, refuse_unknown


rule result_without_provenance:
    input:
        exit_on_bad_input()(lambda wildcards: refuse_unknown(wildcards.result)),
    output:
        UNKNOWN_RESULT,
    wildcard_constraints:
        result=".+",


rule result_by_another_path:
    input:
        helpers.refuse_other_spelling,
    output:
        "{path}",
    wildcard_constraints:
        path=rf"(\.|{re.escape(os.getcwd())})/(results|figures)/.+",
