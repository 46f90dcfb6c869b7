"""Exceptions. Each carries a catalogue `Message`, so it can be shown in either language."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import ClassVar

from ecet.localization.catalog import Language, Message

_PARAMETER_FLAG = re.compile(r'(?<![\w-])-p ([a-z_]+) ("[^"]*"|[\w.-]*\w)', re.ASCII)
_PARAMETER_MENTION = re.compile(r"(?i)parameter|`(columns|encoding|decimal|threshold|scorer|currency|per_usd)`")


class EcetError(ValueError):
    """Invalid input. `reason` names the location and the fix; `str(error)` is English. The command exits with 2."""

    # The language of errors and collection reports displayed in a notebook. `Book` sets it.
    display_language: ClassVar[Language] = "en"

    def __init__(self, reason: Message | str) -> None:
        super().__init__(reason)
        self.reason = reason if isinstance(reason, Message) else Message("common.verbatim", text=reason)

    def _render_traceback_(self) -> list[str]:
        """Return the lines that IPython displays instead of the traceback, with assignments in place of flags."""
        text, flag_count = _PARAMETER_FLAG.subn(_format_assignment, self.reason.text(self.display_language))
        if flag_count or _PARAMETER_MENTION.search(f"{self.reason.key} {self.reason}"):
            text = Message("common.edit_parameters_cell", error=text).text(self.display_language)
        return [text]


def localize_message(message: Message) -> str:
    """Return `message` in the language that the notebook has set."""
    return message.text(EcetError.display_language)


class Unavailable(EcetError):
    """The data cannot support this analysis. The workbook prints `reason` and continues."""


class NotebookFailed(RuntimeError):
    """A notebook failed for a reason other than invalid input. The command exits with 1."""


def _format_assignment(flag: re.Match[str]) -> str:
    name, value = flag.groups()
    return f'`{name} = "{value}"`' if value[0].isalpha() else f"`{name} = {value}`"


def suggest_name(unknown_name: object, valid_names: Iterable[str]) -> Message:
    """Return a sentence with the valid name nearest to `unknown_name`, or with all of them if none is near."""
    names = list(valid_names)
    matches = get_close_matches(str(unknown_name).lower(), names, n=1)
    return Message("common.nearest_name", name=matches[0]) if matches else Message("common.valid_names", names=names)
