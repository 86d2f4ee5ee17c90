"""The features of the learned ranker. To add some, write a group and list it here.

Among one day's stories, the priors put one on a holding first and one on its industry second.
"""

from models.ranking.features.activity import ActivityFeatures
from models.ranking.features.article import (
    ContentFeatures,
    ImportanceFeatures,
    PopularityFeatures,
    RecencyFeatures,
)
from models.ranking.features.co_read import CoReadFeatures
from models.ranking.features.entities import EntityFeatures
from models.ranking.features.feature_set import FeatureSet
from models.ranking.features.text import TextFeatures
from models.ranking.features.vectors import VectorFeatures

FEATURES = FeatureSet(
    article=[
        RecencyFeatures(),
        PopularityFeatures(),
        ContentFeatures(),
        ImportanceFeatures(),
    ],
    pair=[
        EntityFeatures(),
        VectorFeatures(),
        TextFeatures(),
        CoReadFeatures(),
        ActivityFeatures(),
    ],
)
