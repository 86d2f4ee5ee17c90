"""Vectors: node2vec for the graph, INNR for whatever arrives after training."""
