"""Where models and the archive are kept: a local folder, or a prefix in an S3 bucket."""
