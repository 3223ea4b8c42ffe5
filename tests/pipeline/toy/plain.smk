rule plain_before:
    output:
        "mine/note.txt",
    params:
        word="first-",
    shell:
        "echo {params.word} > {output}"


use rule toy_picture as toy_captioned with:
    input:
        **tracked("toy_captioned", wholes=[*each_seed("whole"), "mine/note.txt"]),
    output:
        png=update("figures/{variant}/captioned.png"),
    log:
        "logs/{variant}/captioned.log",


rule plain_after:
    input:
        "figures/smoke/captioned.png",
    output:
        "mine/copy.txt",
    shell:
        """
        echo last- >{output}
        if [ "${{TOY_WAITS:-}}" = plain ]; then
            touch waiting-$$
            sleep 600
        fi
        cat {input} >>{output}
        """


rule users:
    input:
        rules.toy.input,
        "mine/copy.txt",
