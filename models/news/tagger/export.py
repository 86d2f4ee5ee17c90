"""Exports trained networks to ONNX, as a tagger that runs without torch."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from models.news.tagger.gazetteer import Gazetteer
from models.news.tagger.model import Tagger, TaggerInputs
from models.news.tagger.network import BiLstmCrf
from models.news.text.lexicon import Lexicon


class _Ensemble(nn.Module):
    def __init__(self, networks: Sequence[BiLstmCrf]) -> None:
        super().__init__()
        self.registered = nn.ModuleList(networks)
        self._networks = networks

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        emissions = torch.stack([network.emissions(features, lengths) for network in self._networks])
        return emissions.mean(0), torch.stack([network.moves() for network in self._networks]).mean(0)


def export_tagger(networks: Sequence[BiLstmCrf], inputs: TaggerInputs) -> Tagger:
    """The networks vote."""
    features = torch.from_numpy(inputs.tokens("a b c").features)[None]
    onnx = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # They are about initial states, which these LSTMs lack.
        torch.onnx.export(
            _Ensemble(networks).eval(),
            (features, torch.tensor([3])),
            onnx,  # type: ignore[arg-type]
            input_names=["features", "lengths"],
            dynamic_axes={"features": {0: "sentences", 1: "tokens"}, "lengths": {0: "sentences"}},
            dynamo=False,  # Tracing takes under a second, and needs no onnxscript.
        )
    return Tagger(onnx.getvalue(), inputs)


def convert_weights(path: Path, lexicon: Lexicon) -> Tagger:
    """The tagger of an older model, which stored torch's weights."""
    with safetensors.safe_open(path, "pt") as stored:
        vocabulary = stored.metadata()["vocabulary"].split("\n")
    tensors = safetensors.torch.load(path.read_bytes())
    gazetteer = None
    if "entries" in tensors:
        entries = tensors["entries"].numpy().tobytes().decode().split("\n")
        gazetteer = Gazetteer(dict(zip(entries, tensors["lists"].tolist(), strict=False)))
    networks = []
    for number in range(sum(key.endswith("transitions") for key in tensors)):
        prefix = f"{number}." if number else ""
        hidden = tensors[f"{prefix}ahead.weight_hh_l0"].shape[1]
        network = BiLstmCrf(len(vocabulary), hidden, hinted=gazetteer is not None)
        network.load_state_dict({key: tensors[prefix + key] for key in network.state_dict()})
        networks.append(network)
    return export_tagger(networks, TaggerInputs(vocabulary, lexicon, gazetteer))
