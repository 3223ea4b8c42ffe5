"""What the prover reads and bounds, beside the real forward pass of the weights that run."""

from itertools import product

import numpy as np
import pytest
import torch
from support import proved, recursive_search

from innersearch import Controller
from innersearch.controller.proof import argument_for, setting_for
from innersearch.networks.expansion import expand
from innersearch.networks.tied import TiedConfig, TiedNetwork
from innersearch.proving.attention import LEAK
from innersearch.proving.bounds import SIGNS, Token
from innersearch.proving.cases import SEARCHES, Source
from innersearch.proving.coordinate import one_coordinate
from innersearch.tokens.kinds import EDGE, STATE, UNVISITED, VISITED
from innersearch.tokens.problems import problem_named
from innersearch.transformer.engine import Engine
from innersearch.trees.codes import scrambled_code
from innersearch.trees.sampling import TreeClass


def by_coordinate(tokens, layout, network):
    """[token, coordinate, z]."""
    blocks = [tokens[:, layout[name].place] for name in network.scalars + network.vectors]
    return np.stack(np.broadcast_arrays(*blocks), axis=-1)


def test_one_coordinate_computes_what_the_expanded_weights_and_the_tied_ones_do():
    torch.manual_seed(0)
    tokens = problem_named("dfs").tokens(5, 16)
    tied = TiedNetwork(TiedConfig(tokens.parts(), 2, 3, 6, 16, 12, 32, pooled=0)).double()
    weights = expand(tied, tokens.layout)
    network = one_coordinate(weights, 16)
    given = np.random.default_rng(0).normal(size=(4, tokens.layout.width)) / 4

    def feed(ffn, z):
        for rows in ffn.hidden:
            z = np.concatenate([z, (z @ rows.T.astype(float)).clip(min=0)], axis=-1)
        return z @ ffn.output.T.astype(float)

    def padded(tokens):
        wide = np.pad(tokens, [(0, 0), (0, weights.layout.width - tokens.shape[1])])
        return by_coordinate(wide, weights.layout, network)

    z = feed(network.ffns[0], padded(given))
    for layer, ffn in zip(network.layers, network.ffns[1:], strict=True):
        read = 0
        for score, value in layer.values():
            odds = np.exp(np.einsum("sia,ab,qib->qs", z, score, z) / 16)
            read += np.einsum("qs,sia->qia", odds / odds.sum(axis=1, keepdims=True), z @ value.T)
        z = feed(ffn, z + read)
    of_tied = tied(torch.tensor(given)[None], torch.tensor([4])).detach().numpy()
    for predicted in (Engine(weights).predict(given, 4), of_tied):
        assert np.abs(predicted).max() > 0.01
        np.testing.assert_allclose(z[-1:], padded(predicted), atol=1e-9)


def relation(tree, source, query):
    if source == query:
        return "own"
    if tree.parent(source) == query:
        return "child"
    if tree.parent(query) == source:
        return "parent"
    return "sibling" if tree.parent(source) == tree.parent(query) else "other"


class Checker:
    """Holds each number of the dense reference against the prover's bound for its case."""

    def __init__(self, name):
        self.model, self.search = Controller.load(proved(name)), SEARCHES[name]
        self.network = one_coordinate(self.model.weights, 64)
        setting = setting_for(self.model, None)
        assert setting == (2046, 1, 1 / 8, np.float64)
        argument = argument_for(self.model, setting)
        findings = list(argument.findings(0.1))
        assert all(finding.holds for finding in findings)
        self.cases = {(finding.case, finding.part): finding.margin for finding in findings}
        self.tokens, self.readings = argument.tokens, dict(argument.last)
        for readings in argument.earlier:
            self.readings |= readings

    def check_tokens(self, layer, real, tree, dictionary, sources):
        real = by_coordinate(real, self.model.weights.layout, self.network)
        for z, (kind, node) in zip(real, sources, strict=True):
            box = self.tokens[layer][kind].at(np.array([tree.reward(node)]))
            signs = dictionary.signs[[tree.parent(node), node]].T
            patterns = (signs[:, None] == SIGNS).all(axis=-1).argmax(axis=1)
            assert (box.low[0, patterns] <= z).all()
            assert (z <= box.high[0, patterns]).all()

    def check_scores(self, label, view, head, real, tree, query, sources):
        tokens = self.tokens[int(head[0])]
        seen = [Source(kind, relation(tree, node, query[1])) for kind, node in sources]
        assert set(view.certain) <= set(seen) <= set(view.possible)
        for score, source, (kind, node) in zip(real, seen, sources, strict=True):
            scores = self.readings[label][head].scores[source].hull(axis=0)[0]
            reward = np.array([tree.reward(query[1])])
            box = Token(tokens[query[0]].knots, scores).at(reward)[0]
            if len(box.low) > 1:
                box = Token(tokens[kind].knots, box).at(np.array([tree.reward(node)]))
            assert box.low <= score <= box.high
        weights = torch.tensor(real).softmax(dim=0).numpy()
        near = self.readings[label][head].near
        assert weights[[source not in near for source in seen]].sum() <= LEAK


@pytest.mark.parametrize("name", ["greedy", "dfs"])
@pytest.mark.stages
def test_the_reference_is_proved_and_its_dense_forward_pass_keeps_every_bound(name):
    checker, rng, real, met = Checker(name), np.random.default_rng(0), {}, set()
    module, tokens, views = checker.model.module(), checker.model.format, checker.search.views
    for head in checker.model.weights.heads:
        softmax = module.get_submodule(f"layers.{head[0]}.head_{head}.softmax")
        softmax.register_forward_hook(
            lambda _, given, __, key=head: real.update({key: given[0].numpy()})
        )
    for layer, ffn in enumerate(module.ffns):
        ffn.register_forward_hook(
            lambda _, __, output, key=layer: real.update({key: output.numpy()})
        )

    kind = TreeClass(children=3, gap=0.1)
    for tree in (kind.typical(6, rng), kind.extreme(5, rng), kind.crowded(5, rng)):
        dictionary, walk = scrambled_code(6, 64, rng), recursive_search(tree, greedy=not views)
        sequence, first = tokens.teacher_forced(tree, dictionary)
        edges = [node for node in tree.nodes if views or node != tree.root]
        for step, (node, onto) in enumerate(zip(walk, [*walk[1:], 0], strict=True)):
            if not views and not onto:
                break
            with torch.no_grad():
                output = module(sequence[: first + step])[-1].numpy()
            seen = walk[: step + 1]
            kinds = [(VISITED if each in seen else UNVISITED) if views else EDGE for each in edges]
            sources = [*zip(kinds, edges, strict=True), *((STATE, each) for each in seen)]

            label = "forward" if onto != tree.parent(node) else "back" if onto else "stop"
            if label == "forward" and views and node == tree.root:
                label = "forward from the root"
            (case,) = (case for case in checker.search.cases if case.name == label)
            met.add(label)
            for layer in range(len(checker.tokens)):
                checker.check_tokens(layer, real[layer], tree, dictionary, sources)
            for head, (index, query) in product(checker.network.layers[0], enumerate(sources)):
                if views:
                    row = real[head][index]
                    checker.check_scores(query[0], views[query[0]], head, row, tree, query, sources)
            for head in checker.network.layers[-1]:
                row = real[head][-1]
                checker.check_scores(label, case.view, head, row, tree, sources[-1], sources)
            for register in case.wanted:
                symbol = tree.parent(onto) if register == "parent" else onto
                agreement = 8 * output[tokens.layout[register].place] * dictionary.signs[symbol]
                assert agreement.min() >= checker.cases[label, f"output {register}"] - 1e-9
    assert met == {case.name for case in checker.search.cases}
