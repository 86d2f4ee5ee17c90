import pytest

from models.errors import InputError
from models.tables.numbers import has_decimal_comma, number


@pytest.mark.parametrize(
    ("value", "texts"),
    [
        (1200.5, "1200.5|1,200.50|1.200,50|1 200,5|1\xa0200.5|1'200.50|$1,200.50|1200,5 €|+1200.5|1.2005E3"),
        (-100, "-100|(100)|100-|−100|($100.00)|-$100|－１００"),
        (120000, "120,000|1,20,000|120000 shares"),
        (0.125, "0,125|.125|0.125"),
    ],
)
def test_every_printing_of_a_number(value, texts):
    assert {number(text) for text in texts.split("|")} == {value}


def test_the_decimal_mark_settles_what_has_two_readings():
    assert (number("1,200"), number("1.200")) == (1200, 1.2)
    assert (number("1,200", decimal_comma=True), number("1.200", decimal_comma=True)) == (1.2, 1200)
    columns = ["1,200", "2,5"], ["1,200", "2.5"], ["1,200", "7", "2026.03.02"]
    assert list(map(has_decimal_comma, columns)) == [True, False, None]


@pytest.mark.parametrize("text", ["", "-", ".", "()", "nan", "inf", "1,2,3", "1_0", "10%", "1.2.3", "9" * 99])
def test_what_is_no_number_is_refused(text):
    with pytest.raises(InputError):
        number(text)
