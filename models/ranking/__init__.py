"""From profiles and the live articles to feeds with reasons. Start at surfaces.py and pipeline.py."""
