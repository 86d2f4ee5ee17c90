"""Tables as people save them: text, workbooks, web pages, JSON and Parquet."""
