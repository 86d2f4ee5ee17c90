"""The BiLSTM-CRF tagger. Only its `network`, `model` and `training` import torch."""
