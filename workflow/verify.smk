import sys

from innersearch.pipeline.verdict import end_with_the_verdict


rule verify:
    input:
        rules.all.input,
    log:
        "logs/verify.log",
    localrule: True
    params:
        python=sys.executable,
        reference=INNERSEARCH / "results/reference",
    message:
        "Comparing with results/reference."
    shell:
        "{params.python:q} -m innersearch.pipeline.verify "
        "{params.reference:q} {input:q} | tee {log:q}"


onsuccess:
    end_with_the_verdict(least_status=0)


onerror:
    end_with_the_verdict(least_status=1)
