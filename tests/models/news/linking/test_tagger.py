"""The CRF against brute force, and the examples that it is fed."""

from collections import Counter
from itertools import pairwise, product

import pytest
import safetensors.torch
import torch

from models.events.types import News
from models.news.linking.distant_labels import distant_examples
from models.news.mention import Span
from models.news.tagger.batches import swapped
from models.news.tagger.decoding import viterbi
from models.news.tagger.examples import Example
from models.news.tagger.export import convert_weights
from models.news.tagger.gazetteer import Gazetteer, in_list
from models.news.tagger.gazetteer_lists import COMPANIES, LabelledNames, build_gazetteer
from models.news.tagger.marginals import LIKELY, likely_tags
from models.news.tagger.model import TaggerInputs
from models.news.tagger.network import BiLstmCrf
from models.news.tagger.overrides import LabelOverrides
from models.news.tagger.tags import OUTSIDE, TAGS, allowed_tags, may_follow, spans_of
from models.news.tagger.tokens import Tokeniser, Tokens

LENGTHS = torch.tensor([3, 1, 2])


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = BiLstmCrf(vocabulary=10, hidden=8).eval().requires_grad_(False)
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
    assert viterbi(emissions.numpy(), network.moves().numpy(), LENGTHS.numpy()) == [
        list(max(paths, key=paths.get)) for paths in scores
    ]


@pytest.mark.parametrize("seed", range(8))
def test_likely_names_agree_with_every_path_spelt_out(network, seed):
    torch.manual_seed(seed)
    emissions = 2 * torch.randn(3, 3, TAGS)
    emissions[..., 1:3] += 3  # So that longer names come up, and compete.
    tokens = Tokens([0, 1, 2], [1, 2, 3], None)
    decoded = likely_tags(emissions.numpy(), network.moves().numpy(), LENGTHS.numpy())
    for rows, length, tags in zip(emissions, LENGTHS, decoded, strict=True):
        paths, chances, expected = path_scores(network, rows[:length]), Counter(), []
        for path, chance in zip(paths, torch.tensor(list(paths.values())).softmax(0).tolist(), strict=True):
            chances.update(dict.fromkeys(spans_of(path, tokens, 0), chance))
        for span, chance in chances.most_common():
            if chance > LIKELY and all(span.end <= start or end <= span.start for start, end, _ in expected):
                expected.append(span)
        assert list(spans_of(tags, tokens, 0)) == sorted(expected)


def test_hints_mark_where_an_entry_starts_runs_and_ends_but_not_part_of_a_word(linker):
    text = "ACME Bolt Works, Acmes"
    gazetteer = Gazetteer({"acme bolt works": in_list(0), "acme": in_list(1)})
    hints = gazetteer.hints(text, Tokeniser({}, linker.lexicon)(text))
    assert hints.tolist() == [0b101_001, 0b010, 0b100, 0, 0]


def test_a_sentence_is_not_hinted_by_its_own_labels(linker):
    examples = [Example(name, [Span(0, 4, "company")]) for name in ("Acme", "Bolt", "Bolt")]
    graded = LabelledNames(examples)
    gazetteer, tokenise = build_gazetteer(graded, []), Tokeniser({}, linker.lexicon)
    acme, bolt, _ = (gazetteer.hints(e.text, tokenise(e.text), graded.left_out(e)).item() for e in examples)
    assert acme == 0
    assert bolt == gazetteer.hints("Acme", tokenise("Acme")).item() == 0b101 * in_list(COMPANIES + 2)


@pytest.mark.parametrize("hinted", [False, True])
def test_the_weights_of_an_older_model_are_exported_and_tag_as_in_torch(linker, tmp_path, hinted):
    torch.manual_seed(1)
    vocabulary, entries = ["", "acme", "buys", "bolt", "格", "力"], {"acme": in_list(19), "bolt": in_list(2)}
    network = BiLstmCrf(len(vocabulary), 8, hinted=hinted).eval().requires_grad_(False)
    network.scores.weight.normal_(0, 5)
    tensors = network.state_dict()
    if hinted:
        tensors["entries"] = torch.tensor(list(b"acme\nbolt"), dtype=torch.uint8)
        tensors["lists"] = torch.tensor(list(entries.values()))
    safetensors.torch.save_file(tensors, tmp_path / "old", {"vocabulary": "\n".join(vocabulary)})
    inputs = TaggerInputs(vocabulary, linker.lexicon, Gazetteer(entries) if hinted else None)
    texts, expected = ["Acme buys Bolt", "Bolt  buys 格力, buys Acme", "Acme"], []
    for tokens in map(inputs.tokens, texts):
        lengths = torch.tensor([len(tokens.starts)])
        scores = network.emissions(torch.from_numpy(tokens.features)[None], lengths), network.moves(), lengths
        [tags] = (likely_tags if hinted else viterbi)(*(each.numpy() for each in scores))
        expected.append(list(spans_of(tags, tokens, 0)))
    assert any(expected)
    assert convert_weights(tmp_path / "old", linker.lexicon).tag(texts) == expected


def test_padding_changes_nothing(network):
    features = torch.randint(10, (3, 3, 4))
    alone = network.emissions(features[2:, :2], LENGTHS[2:])
    assert torch.allclose(network.emissions(features, LENGTHS)[2, :2], alone[0], atol=1e-6)


def test_only_sure_links_are_taught_and_unknown_companies_are_left_open(linker):
    analyses = list(linker.analyse([News("n", 0.0, "Nvidia sues Zorblax Inc over a cold snap")]))
    [example] = distant_examples(analyses, [])
    assert example.spans == [Span(0, 6, "company")]
    choices = allowed_tags(example, Tokeniser({}, linker.lexicon)(example.text)).sum(1)
    assert (choices > 1).tolist() == [False, False, True, True, False, False, False, False]
    assert distant_examples(analyses, [Example(example.text, [])]) == []


def test_names_labelled_consistently_correct_the_network():
    acme, bolt = Span(0, 4, "company"), Span(5, 9, "company")
    memory = LabelOverrides([Example("Acme Bolt", [acme, bolt]), Example("Bolt", [])])
    assert memory.correct("Acme Bolt Acmes", [Span(0, 2, "other")]) == [acme]
    assert memory.correct("Acme Park", [Span(0, 9, "other")]) == [Span(0, 9, "other")]


def test_swapping_a_name_moves_the_labels_with_it():
    example = Example("Ford buys GM and Acme", [Span(0, 4, "company"), Span(10, 12, "company")], [(17, 21)])
    text, spans, unsure = (swap := swapped(example, 0, "Boeing Co")).text, swap.spans, swap.unsure
    assert [text[start:end] for start, end, *_ in (*spans, *unsure)] == ["Boeing Co", "GM", "Acme"]
