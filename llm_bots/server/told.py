"""Records what each page tells a seat about the others, and marks where that changes."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from llm_bots.journal import events, seats
from llm_bots.journal.seats import Seat
from llm_bots.kit.authors import about_earlier_holders, has_heard_a_stand_in
from llm_bots.kit.disclosure import disclosure_for, said_in, whose_money
from llm_bots.kit.kinds import KINDS
from llm_bots.language import Phrase, ngettext, pattern_of, translated
from llm_bots.otree_internals.hooks.drawing import OutgoingPage

#: The form field in which a page's script says which telling the page had.
VERSION_FIELD = "llm_told"
_CHANGED = Phrase(
    "Who you are with has changed while this page was open. Please read the page again before "
    "you go on."
)
_AS_AT_FIRST = Phrase("Every place is again held as it was at the start.")
_ONE_PLACE = "One place that was meant for {first} is now taken by {now}."
_PLACES = "{count} places meant for {first} are now taken by {now}."


def note_page(seat: Seat, page: OutgoingPage) -> tuple[str, int]:
    """Record what the page says, and return HTML for its top and the telling's version."""
    said = as_text(said_in(seat.participant_code, page.html))
    notice = _notice(seat, page, said)
    version, corrected_page = seat.told_version or 0, seat.corrected_page
    now = (said or seat.told_sentence or "", notice)
    changes: dict[str, object] = {}
    if now != (seat.told_sentence or "", seat.told_notice or ""):
        version += 1
        if seat.told_on_page == page.page_index:
            corrected_page = page.page_index
        changes = {"told_sentence": now[0], "told_notice": notice, "told_version": version}
        events.add(seat, "told", " ".join(filter(None, now)))
    if changes or seat.told_is_stale or seat.told_on_page != page.page_index:
        changes |= {"told_on_page": page.page_index, "corrected_page": corrected_page}
        seats.update(seat.participant_code, told_is_stale=False, **changes)
    html = ""
    if seat.kind == "human" and corrected_page == page.page_index:
        words = translated(_CHANGED)
        html = f'<p id="llm-changed" class="alert alert-warning" role="alert">{words}</p>'
    html += f'<p class="alert alert-info" role="status">{notice}</p>' if notice else ""
    return html, version


def as_text(sentences: Sequence[str]) -> str:
    return re.sub("<[^>]*>", "", " ".join(sentences))


def _notice(seat: Seat, page: OutgoingPage, said: str) -> str:
    """Return what the app's own words may leave out, once a seat has changed hands."""
    own, others = about_earlier_holders(seat, page.player, page.page_index)
    others = [*_about_replacements(seat, page.player), *others]
    money = " ".join(whose_money(page.player)) if others else ""
    return " ".join(filter(None, [*own, *others, "" if money in said else money]))


def _about_replacements(seat: Seat, player: Any) -> list[str]:
    """Return sentences on the places that have changed hands.

    They stand on every later page, as a game may have named the others before the change.
    """
    replacements = seats.replacements(seat)
    was_told = seat.told_notice and re.search(
        "|".join(map(pattern_of, (_ONE_PLACE, _PLACES, _AS_AT_FIRST))), seat.told_notice
    )
    if not (replacements or was_told or seat.told_is_stale) or disclosure_for(player) != "seats":
        return []
    # A stand-in can come, write and go before an open page has heard of it.
    if not (replacements or was_told or has_heard_a_stand_in(seat, player)):
        return []
    changes = Counter((other.first_kind, other.kind) for other in replacements)
    return [
        ngettext(
            "One place that was meant for {first} is now taken by {now}.",
            "{count} places meant for {first} are now taken by {now}.",
            count,
            first=KINDS[first][count > 1],
            now=KINDS[now][count > 1],
        )
        for (first, now), count in sorted(changes.items())
    ] or [translated(_AS_AT_FIRST)]
