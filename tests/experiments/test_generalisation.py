import numpy as np
import pytest
import torch
from support import LANGUAGE_MODEL

from innersearch import Controller
from innersearch.benchmark.prompts import split_of, tree_in
from innersearch.evaluation.shifts import Home, shifts
from innersearch.experiments.generalisation.evaluate import constructed_steps
from innersearch.experiments.generalisation.fit import _texts
from innersearch.experiments.generalisation.stock import new_llama, tokenizer_for
from innersearch.language.llama.runtimes import until_it_strays
from innersearch.pipeline.config import load_plan
from innersearch.training.loop import seeded
from innersearch.trees.codes import scrambled_code


def test_each_shift_changes_what_it_names():
    def widest(tree):
        return np.bincount(tree.parents).max()

    sets = {shift.name: shift.trees for shift in shifts(Home(16, 8), 0, 30)}
    assert max(map(widest, sets["none"])) == 8 < min(map(widest, sets["children"]))
    assert all((tree.rewards % 1).any() for tree in sets["rewards"])
    for trees in sets.values():
        dictionary = scrambled_code(len(trees[0]), 16, np.random.default_rng(0))
        assert constructed_steps(trees[:2], [dictionary] * 2).all()


@pytest.mark.xdist_group("llama")
def test_the_stock_llama_is_ten_times_ours_and_one_pass_gives_what_it_would_write():
    pytest.importorskip("transformers", reason="innersearch[llama] is not installed")
    with seeded(np.random.default_rng(0)):
        llama, tokenizer = new_llama(26), tokenizer_for(26)
    ours = sum(each.numel() for each in Controller.load(LANGUAGE_MODEL).network.parameters())
    assert llama.num_parameters(exclude_embeddings=True) > 10 * ours
    prompt = "<top> a 0, a b 3 <go>"
    ids = torch.tensor([tokenizer.encode(prompt).ids])
    first = llama.generate(ids, max_new_tokens=1, do_sample=False)[0, -1:].tolist()
    assert until_it_strays(llama, tokenizer, prompt, " a b a") == tokenizer.decode(first, False)


def test_the_stock_llama_is_trained_on_no_tree_of_the_test_split():
    pytest.importorskip("transformers", reason="innersearch[llama] is not installed")
    tokenizer = tokenizer_for(40)
    for texts in _texts(0, "training", 5, 40, torch.device("cpu")).values():
        for ids in texts.tolist():
            prompt = tokenizer.decode(ids).partition("<go>")[0] + "<go>"
            assert split_of(tree_in(prompt)) == "train"


def test_the_settings_of_the_models_that_are_gone_still_load():
    old = {"steps": 5, "ordinary_steps": 5, "layers": 2, "large_trees": 3, "trees": 7}
    plan = load_plan({"generalisation": old, "variants": {"mine": {"claims": {"sizes": [4]}}}})
    assert plan.settings("paper").generalisation.trees == 7
    retired = ["large_trees", "layers", "ordinary_steps", "steps"]
    assert plan.retired_settings() == ["claims.sizes", *(f"generalisation.{n}" for n in retired)]
