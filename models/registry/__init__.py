"""A trained model, and the folder of versions that workers load from."""
