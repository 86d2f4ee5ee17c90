"""The BiLSTM-CRF tagger. It is trained with torch, and runs on ONNX Runtime."""
