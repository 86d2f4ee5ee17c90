"""What the demo prints."""

from rich.console import Console
from rich.text import Text

from models.alerts.messages import Alert
from streams.feeds.encoding import Feed

_ITEMS_SHOWN = 4


class Narrator:
    """Prints only `Text`, since rich would read the brackets of a headline as its own markup."""

    def __init__(self) -> None:
        self._out = Console(soft_wrap=True, highlight=False)
        self._err = Console(stderr=True)

    def title(self, title: str, note: str) -> None:
        self._out.print(Text.assemble((title, "bold"), "  ", (note, "dim")))

    def scene(self, heading: str, text: str) -> None:
        self._out.print(Text.assemble("\n", (heading, "bold cyan"), "  ", text))

    def line(self, text: str) -> None:
        self._out.print(Text(f"  {text}"))

    def feed(self, feed: Feed, heading: str, items: int = _ITEMS_SHOWN) -> None:
        self._out.print(Text.assemble("\n  ", (heading, "bold"), (f"  (model {feed.model})", "dim")))
        for place, item in enumerate(feed.items[:items], start=1):
            self._item(f"{place}.", item.title, item.reason.text)

    def alert(self, alert: Alert) -> None:
        self._out.print(
            Text.assemble("\n  ", (f"Alert to {alert.user_id}", "bold yellow"), f"  ({alert.level})")
        )
        self._item("! ", alert.title, alert.reason.text)

    def held_back(self, user_id: str, title: str, cause: str) -> None:
        self._out.print(Text.assemble("\n  ", (f"No alert to {user_id}", "bold")))
        self._item("- ", title, cause)

    def working(self, text: str) -> None:
        self._err.print(Text(f"  {text} ...", "dim"))

    def _item(self, bullet: str, title: str, reason: str) -> None:
        self._out.print(Text.assemble(f"  {bullet} {title}\n     ", (reason, "green")))
