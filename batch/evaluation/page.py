"""A report as one HTML file, with no script and nothing to fetch."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from string import Template

from batch.evaluation.plots import interval_plot, line_plot
from batch.evaluation.report import EvaluationReport, ReportTable
from batch.evaluation.scores import K
from models.events.times import rfc3339


def page_of(report: EvaluationReport, data: str) -> str:
    """`data` is what to call the log."""
    template = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.substitute(
        data=escape(data),
        summary=escape(report.summary),
        plots="\n".join(_plots(report)) if report.rankers else "",
        tables="\n".join(map(_table, report.tables())),
    )


def _plots(report: EvaluationReport) -> Iterator[str]:
    # The best first, as a line plot has room for only so many.
    by_ndcg = sorted(
        report.rankers.items(), key=lambda item: -item[1].groups["all"].estimates["ndcg@10"].value
    )
    rankers = dict(by_ndcg)
    for group in report.groups:
        ndcg = {name: each.groups[group].estimates["ndcg@10"] for name, each in rankers.items()}
        yield interval_plot(f"nDCG@10, {group} users", ndcg)
    if report.paired:
        leads = {name: lead["all"] for name, lead in report.paired.items()}
        yield interval_plot(f"The lead of {report.first} in nDCG@10, paired", leads, "+")
    ranks = [str(rank) for rank in range(1, K + 1)]
    yield line_plot(
        "Clicks found in the top 1 to 10", ranks, {name: each.hits_by_rank for name, each in rankers.items()}
    )
    days = [rfc3339(start)[:10] for start, _ in rankers[report.first].over_time]
    lines = {name: [ndcg for _, ndcg in each.over_time] for name, each in rankers.items()}
    yield line_plot("nDCG@10 through the test, in periods of equal clicks", days, lines)
    for experiment, cold_start in dict.fromkeys((each.trained_on, each.cold_start) for each in report.paper):
        rpi = {
            each.method: each.rpi
            for each in report.paper
            if (each.trained_on, each.cold_start) == (experiment, cold_start)
        }
        yield interval_plot(f"RPI, trained on {experiment}: {cold_start}", rpi)


def _table(table: ReportTable) -> str:
    header = "".join(f"<th>{escape(cell)}</th>" for cell in table.header)
    rows = "".join(
        "<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in table.rows
    )
    return f'<h2>{escape(table.title)}</h2><div class="wide"><table><tr>{header}</tr>{rows}</table></div>'
