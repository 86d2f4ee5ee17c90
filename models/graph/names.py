"""Tidying the names in a list's cells."""

import re
from collections.abc import Sequence

_CHINESE = r"[\u3400-\u9fff]"
_HAS_CHINESE = re.compile(_CHINESE)
_PADDING = re.compile(f"(?<={_CHINESE}) | (?={_CHINESE})")
# Full-width letters, digits and the star of *ST. NFKC would also respell 银行Ⅱ, and so its entity id.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code).isalnum() or chr(code) == "＊"}
_BLANKS = frozenset({"", "-", "--", "—", "n/a", "#n/a", "na", "nan", "null", "none", "\\n", "无", "暂无"})
_LEVELS = re.compile(f"[>＞]|--|(?<={_CHINESE}|[ⅠⅡⅢ])-(?={_CHINESE})")
_CLASS_CODE = re.compile(f"^[A-S][0-9]{{0,2}} (?={_CHINESE})")  # The regulator's "J 金融业".
_FUND = re.compile(r"ETF|LOF|\b(?:ETN|ETP|Fund|SPDR|iShares|ProShares)\b|基金$")
_TOTAL = re.compile(r"(grand |sub)?totals?\b|count\b|end$|合计|总计|小计", re.IGNORECASE)


def is_chinese(text: str) -> bool:
    return bool(_HAS_CHINESE.search(text))


def is_fund_name(name: str) -> bool:
    return bool(_FUND.search(name))


def is_blank(cell: str) -> bool:
    return cell.casefold() in _BLANKS


def is_total(cell: str) -> bool:
    return bool(_TOTAL.match(cell))


def is_note(cells: Sequence[str]) -> bool:
    """A total, a comment or a lone remark among a table's rows."""
    first = cells[0] or next(filter(None, cells))
    if first[0].isdigit() and cells[-1] and len(cells) > 1:
        return False
    return first.startswith("#") or is_total(first) or sum(map(bool, cells)) == 1


def tidy_name(text: str) -> str:
    """Exchanges pad short names to four characters: 万  科Ａ is 万科A."""
    return text if text.isascii() else _PADDING.sub("", text.translate(_NARROW))


def split_list(cell: str, *, loosely: bool = False) -> list[str]:
    """Items are parted by semicolons. Chinese vendors use commas, which `loosely` allows."""
    separators = "[;；|,，、]" if loosely and is_chinese(cell) else "[;；|]"
    return [item for part in re.split(separators, cell) if not is_blank(item := part.strip())]


def split_levels(text: str) -> list[str]:
    levels = (_CLASS_CODE.sub("", level.strip()) for level in _LEVELS.split(text))
    return [level for level in levels if not is_blank(level)]
