import pytest

from models.events.types import News
from models.news.text.language import language_of


@pytest.mark.parametrize(
    ("title", "declared", "language"),
    [
        ("Nestlé’s sales rise", "", "en"),
        ("Tencent (腾讯) beats estimates as games recover", "", "en"),
        ("Apple发布iPhone新品", "", "zh"),
        ("トヨタ、通期予想を上方修正", "", "ja"),
        ("삼성전자 HBM 공급 확대", "", "ko"),
        ("Газпром снизил добычу", "", "ru"),
        ("Siemens hebt Prognose an", "de-de", "de"),
        ("", "", "en"),
    ],
)
def test_a_story_has_the_language_that_it_declares_or_that_of_its_script(title, declared, language):
    assert language_of(News("n", 0, title, language=declared)) == language
