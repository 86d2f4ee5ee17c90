"""Neural rerankers: DKN, GNewsRec and EEG."""
