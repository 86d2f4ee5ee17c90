"""Scorers give each candidate a score: the learned ranker, baselines, and neural rerankers."""
