"""The CRF against brute force, and the examples that it is fed."""

from itertools import pairwise, product

import pytest
import torch

from models.events.types import News
from models.linking.mention import Span
from models.linking.tagger.distant import distant_examples
from models.linking.tagger.examples import Example
from models.linking.tagger.memory import Memory
from models.linking.tagger.network import Network
from models.linking.tagger.tags import OUTSIDE, TAGS, allowed_tags, may_follow
from models.linking.tagger.tokens import Tokeniser
from models.linking.tagger.training import swapped

LENGTHS = torch.tensor([3, 1, 2])


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = Network(vocabulary=10).eval().requires_grad_(False)
    network.transitions.normal_()
    return network


def path_scores(network, emissions):
    legal, moves, emitted = may_follow(), network.transitions.tolist(), emissions.tolist()
    return {
        path: sum(
            moves[a][b] + row[b] for (a, b), row in zip(pairwise((OUTSIDE, *path)), emitted, strict=True)
        )
        for path in product(range(TAGS), repeat=len(emitted))
        if all(legal[step] for step in pairwise((OUTSIDE, *path)))
    }


def test_forward_and_viterbi_agree_with_every_path_spelt_out(network):
    emissions = 3 * torch.randn(3, 3, TAGS)
    scores = [path_scores(network, rows[:length]) for rows, length in zip(emissions, LENGTHS, strict=True)]
    totals = [torch.tensor(list(paths.values())).logsumexp(0).item() for paths in scores]
    assert network.log_partition(emissions, LENGTHS).tolist() == pytest.approx(totals, abs=1e-4)
    assert network.decode(emissions, LENGTHS) == [list(max(paths, key=paths.get)) for paths in scores]


def test_padding_changes_nothing(network):
    features = torch.randint(10, (3, 3, 4))
    alone = network.emissions(features[2:, :2], LENGTHS[2:])
    assert torch.allclose(network.emissions(features, LENGTHS)[2, :2], alone[0], atol=1e-6)


def test_only_sure_links_are_taught_and_unknown_companies_are_left_open(linker):
    readings = list(linker.read([News("n", 0.0, "Nvidia sues Zorblax Inc over a cold snap")]))
    [example] = distant_examples(readings, [])
    assert example.spans == [Span(0, 6, "company")]
    choices = allowed_tags(example, Tokeniser({}, linker.lexicon)(example.text)).sum(1)
    assert (choices > 1).tolist() == [False, False, True, True, False, False, False, False]
    assert distant_examples(readings, [Example(example.text, [])]) == []


def test_names_labelled_consistently_correct_the_network():
    acme, bolt = Span(0, 4, "company"), Span(5, 9, "company")
    memory = Memory([Example("Acme Bolt", [acme, bolt]), Example("Bolt", [])])
    assert memory.correct("Acme Bolt Acmes", [Span(0, 2, "other")]) == [acme]
    assert memory.correct("Acme Park", [Span(0, 9, "other")]) == [Span(0, 9, "other")]


def test_swapping_a_name_moves_the_labels_with_it():
    example = Example("Ford buys GM and Acme", [Span(0, 4, "company"), Span(10, 12, "company")], [(17, 21)])
    text, spans, unsure = (swap := swapped(example, 0, "Boeing Co")).text, swap.spans, swap.unsure
    assert [text[start:end] for start, end, *_ in (*spans, *unsure)] == ["Boeing Co", "GM", "Acme"]
