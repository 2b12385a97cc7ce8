"""Strikes from each file the texts that the author lists, and the contacts that people typed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from llm_lab.study.progress import counted
from llm_lab.tools.package import contacts
from llm_lab.tools.package.spelling import Sought, folded, places

REMOVED = "REMOVED"


class Striker:
    """Puts `REMOVED` in place of its texts, and remembers where it did."""

    def __init__(self, listed: Iterable[Sought] = (), typed: Iterable[str] = ()) -> None:
        """Takes the author's list, and all that people typed."""
        self.listed, typed = list(listed), sorted(set(typed))
        addresses = {folded(one): one for text in typed for one in contacts.addresses_in(text)}
        self.addresses = [Sought.of(one) for one in addresses.values()]
        phones = (Sought.of_a_phone(n) for text in typed for n in contacts.phone_numbers_in(text))
        self.phones = list({one.pattern: one for one in phones}.values())
        self.struck_from: dict[Sought, set[Path]] = defaultdict(set)

    @property
    def texts(self) -> list[Sought]:
        return [*self.listed, *self.addresses, *self.phones]

    def found_in(self, text: str) -> list[Sought]:
        found = places(text, texts) if (texts := self.texts) else ()
        return list(dict.fromkeys(one for *_, one in found))

    def spare(self, contact: Sought) -> None:
        self.addresses = [one for one in self.addresses if one != contact]
        self.phones = [one for one in self.phones if one != contact]

    def strike(self, text: str, file: Path) -> str:
        """Gives the text as it is to stand in that file."""
        pieces, done = [], 0
        for start, end, one in places(text, texts) if (texts := self.texts) else ():
            self.struck_from[one].add(file)
            if start >= done:
                # A replay makes a reply's keys from the struck labels again, in small letters.
                is_in_a_key = "_" in text[max(0, start - 1) : end + 1] and _is_a_key(
                    text[start:end]
                )
                pieces += [text[done:start], REMOVED.lower() if is_in_a_key else REMOVED]
            done = max(done, end)
        return "".join([*pieces, text[done:]])

    def files_under(self, folder: Path) -> list[str]:
        """Names the files in that folder from which something was struck."""
        files = {file for each in self.struck_from.values() for file in each}
        return sorted(f.relative_to(folder).as_posix() for f in files if folder in f.parents)

    def notes(self) -> Iterator[str]:
        if self.addresses or self.phones:
            yield (
                "Contacts that people typed were struck from every file. E-mail addresses: "
                f"{len(self.addresses):,}. Phone numbers: {len(self.phones):,}."
            )
        if found := [one for one in self.listed if one in self.struck_from]:
            files = {file for one in found for file in self.struck_from[one]}
            yield f"Struck {counted(len(found), 'listed text')} from {counted(len(files), 'file')}."
        for one in self.listed:
            if one not in self.struck_from:
                yield f"--strike: {one.text!r} was found nowhere. Check its spelling."


def _is_a_key(text: str) -> bool:
    return text.isidentifier() and text.islower()
