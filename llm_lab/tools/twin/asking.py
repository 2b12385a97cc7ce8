"""Has a model answer a decision that a person faced, with their screens as its memory."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from llm_bots.answer import Answer, Explain
from llm_bots.calls.caller import Caller
from llm_bots.calls.file import CallFile
from llm_bots.calls.record import FORM, messages_of
from llm_bots.errors import LabError
from llm_bots.journal.seats import Seat
from llm_bots.language import Language
from llm_bots.page.view import Field
from llm_bots.prompt.memory import Screen
from llm_bots.prompt.texts import Texts
from llm_bots.seat.inquiry import Inquiry
from llm_bots.seat.reading import Reader
from llm_bots.settings.shared import Asking

#: Decisions that differ in one of these are never pooled.
CIRCUMSTANCES = ("partners", "help_offered", "llm_language")


@dataclass(frozen=True)
class Faced:
    """Describes one decision of a person's."""

    seat: Seat
    #: All that they had seen and chosen, ending with this page and their answer to it.
    screens: tuple[Screen, ...]
    fields: tuple[Field, ...]
    circumstances: Mapping[str, str]
    #: Why it does not count: `demo`, `practice` or `spoiled`. An old export gives `None`.
    left_out: str | None
    #: That of their session, in which the twin is asked.
    language: Language


async def ask_twin(
    faced: Faced, asking: Asking, texts: Texts, caller: Caller, log: CallFile, struck: str = ""
) -> Answer | str:
    """Gives the twin's answer, or why it has none. A reply in the log is not bought again.

    `struck` is the word that stands for private text in a package's screens and prompts.
    """
    reader, (*past, screen) = Reader(faced.seat, asking, texts), faced.screens
    question = partial(reader.question, faced.fields)
    explain: Explain = "once" if asking.explains else "none"
    # The twin never gets the answer that it is to match.
    screens = (*past, replace(screen, question=question(explain), answer=""))
    place = {"participant_code": faced.seat.participant_code, "page_index": screen.page_index}
    logged = log.find(purpose=FORM.purpose, **place)
    draws = partial(reader.draws, screen, "twin")
    inquiry = Inquiry(reader, screens, faced.fields, explain, question, draws, logged=logged)
    first = (faced.seat.model, messages_of(inquiry.request()[0]))
    then = (logged[0].model, logged[0].messages) if logged else first
    # A prompt quotes and shortens, so struck screens need not give the struck prompt.
    if then != first and not (struck and struck.lower() in repr((then, first)).lower()):
        raise LabError("The folder holds twins with other screens or settings. Name a new one.")
    return await inquiry.ask(caller, log)
