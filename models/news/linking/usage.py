"""What the user's own news has shown about how names are used."""

from msgspec import Struct, structs

from models.news.names import Name, key_of_name


class NameUsage(Struct, frozen=True):
    stories: dict[str, int] = {}  # By stock: how many stories surely name it.
    shifts: dict[str, float] = {}  # By `usage_key`: what to add to a name's prior.
    nicknames: dict[str, list[str]] = {}  # By stock.

    def adjusted(self, name: Name) -> Name:
        shift = self.shifts.get(usage_key(name)) if self.shifts else None
        return structs.replace(name, prior=name.prior + shift) if shift else name


def usage_key(name: Name) -> str:
    return f"{name.entities[0]} {name.form} {key_of_name(name.spelling)}"
