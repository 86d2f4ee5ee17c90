from batch.evaluation.plots import COLOURS, line_plot
from batch.evaluation.report import Winner
from batch.evaluation.scores import Estimate


def test_a_lead_is_real_only_if_its_interval_is_above_zero():
    clear, unclear = (str(Winner("a", "b", Estimate(0.02, low, 0.05))) for low in (0.01, -0.01))
    assert clear == "a won, and its lead over b is real: +0.020 (+0.010, +0.050) in nDCG@10."
    assert unclear.startswith("No clear winner: a leads b") and "could be chance" in unclear


def test_a_plot_names_the_rankers_that_it_has_no_room_for():
    lines = {f"r{n}": [0.1, 0.2] for n in range(len(COLOURS) + 2)}
    assert "Only in the tables: r6, r7." in line_plot("Hits", ["1", "2"], lines)
