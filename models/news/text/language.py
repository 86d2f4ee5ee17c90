"""The language of a story, as filters compare it: a primary tag such as "en" or "zh"."""

import re

from models.events.types import News
from models.news.text.plain import HAN

# Japanese and Korean also use Chinese characters, so they are tried first.
_SCRIPTS = {
    "ja": "\u3041-\u3096\u30a1-\u30fa",
    "ko": "\uac00-\ud7a3",
    "zh": HAN,
    "ru": "\u0400-\u04ff",
    "ar": "\u0600-\u06ff",
    "he": "\u05d0-\u05ea",
    "el": "\u0370-\u03ff",
    "hi": "\u0900-\u097f",
    "th": "\u0e00-\u0e7f",
}
_LETTERS = {language: re.compile(f"[{letters}]") for language, letters in _SCRIPTS.items()}
_ANY_LETTER, _LATIN_WORD = re.compile(f"[{''.join(_SCRIPTS.values())}]"), re.compile("[A-Za-z]{2,}")


def primary_language(tag: str) -> str:
    """Without script or region: "zh-Hans" and "zh_CN" are both "zh"."""
    return tag.replace("_", "-").partition("-")[0].strip().lower()


def language_of(story: News) -> str:
    """The one that it declares, or else the usual one for its headline's script. Latin counts as English."""
    if story.language:
        return primary_language(story.language)
    title = story.title[:300]
    # A name in another script does not change a headline's language.
    if title.isascii() or len(_ANY_LETTER.findall(title)) <= len(_LATIN_WORD.findall(title)):
        return "en"
    return next(language for language, letters in _LETTERS.items() if letters.search(title))
