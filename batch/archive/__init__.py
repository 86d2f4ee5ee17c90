"""Every article, trade, click and rule, kept as Parquet for training and for refilling Redis."""
