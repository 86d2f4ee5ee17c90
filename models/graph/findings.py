"""What a reader has to say about a file: how it was read, and what is wrong on which line."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from models.errors import InputError

log = logging.getLogger(__name__)
_WARNINGS_LOGGED = 5


class Problem(NamedTuple):
    line: int | None
    message: str


@dataclass
class Findings:
    path: Path
    read_as: dict[str, str] = field(default_factory=dict)
    warnings: list[Problem] = field(default_factory=list)  # The file can be used all the same.
    errors: list[Problem] = field(default_factory=list)

    def warn(self, line: int | None, message: str) -> None:
        self.warnings.append(Problem(line, message))

    def refuse(self, line: int | None, message: str) -> None:
        self.errors.append(Problem(line, message))

    def describe(self, problem: Problem) -> str:
        place = f"{self.path}, line {problem.line}" if problem.line else self.path
        return f"{place}: {problem.message}"

    def raise_first_error(self) -> None:
        if self.errors:
            raise InputError(self.describe(self.errors[0]) + _more(len(self.errors) - 1))

    def enforce(self) -> None:
        """Raise the first error, or else log the first few warnings."""
        self.raise_first_error()
        for problem in self.warnings[:_WARNINGS_LOGGED]:
            log.warning("%s", self.describe(problem))
        if len(self.warnings) > _WARNINGS_LOGGED:
            log.warning("%s%s", self.path, _more(len(self.warnings) - _WARNINGS_LOGGED))


def _more(count: int) -> str:
    return f" (and {count} more: `tickerfeed check` lists them)" if count else ""
