"""Loads every word that a prompt adds to the pages, once for a session."""

import hashlib
import json
import re
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from functools import cache

from llm_bots import checks
from llm_bots.errors import SettingError, allowed
from llm_bots.language import translated
from llm_bots.prompt.library import BUILT_IN, Library
from llm_bots.userfiles import read_text

_PLACEHOLDER = re.compile(r"\{([a-z]+)\}")
_SELDOM_USED = ("talk_", "pretest", "help_", "agent_")


@dataclass(frozen=True)
class Texts:
    """All the wording that one session's prompts add to its pages."""

    wrapper: dict[str, str]
    #: The added texts by page name, with those for the system prompt under "".
    additions: dict[str, list[str]] = field(default_factory=dict)
    #: The examples by page name. Each has a `situation`, a `reason` and its `answer` by field.
    examples: dict[str, list[dict[str, object]]] = field(default_factory=dict)
    #: The files that the session's personas come from, by name.
    personas: dict[str, str] = field(default_factory=dict)
    #: The language and the hash of its translations, or "" for our own English.
    language: str = ""

    def say(self, name: str, **values: object) -> str:
        """Fill a wrapper text in one pass, so that braces in a value stay as they are."""
        text = self.wrapper[name]
        return _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), text)

    def digest(self) -> str:
        """Hash the wording.

        Seldom used texts count only once edited, so other sessions keep their hash.
        """
        wrapper = {
            name: text
            for name, text in self.wrapper.items()
            if not (name.startswith(_SELDOM_USED) and text == built_in_wrapper()[name])
        }
        counted = asdict(self) | {"wrapper": wrapper}
        if not self.language:
            del counted["language"]
        return hashlib.sha256(json.dumps(counted, sort_keys=True).encode()).hexdigest()[:12]


@cache
def built_in_wrapper() -> dict[str, str]:
    return {path.stem: read_text(path).strip() for path in sorted(BUILT_IN.glob("*.txt"))}


def load_wrapper(library: Library) -> dict[str, str]:
    wrapper = {name: translated(text) for name, text in built_in_wrapper().items()}
    for name, path in library.files("", ".txt").items():
        if name.lower() not in wrapper:
            problem = allowed([f"{known}.txt" for known in wrapper], path.name)
            raise SettingError(f"{path} is not one of the wrapper's texts. {problem}")
        text = translated(read_text(path).strip())
        for needed in _PLACEHOLDER.findall(wrapper[name.lower()]):
            if f"{{{needed}}}" not in text:
                raise SettingError(f"{path} lacks {{{needed}}}. Put it back where it belongs.")
        wrapper[name.lower()] = text
    return wrapper


def reworded(texts: Texts, setting: str, pages: Collection[str]) -> Texts:
    """Apply `llm_wording`, whose keys are a wrapper text's name, `addition` or a page's name."""
    try:
        given = json.loads(setting or "{}")
    except (ValueError, RecursionError):
        given = None
    if not (isinstance(given, dict) and all(isinstance(text, str) for text in given.values())):
        problem = 'Allowed: texts by name, as in {"system": "You take part in a study."}'
        raise SettingError.about("llm_wording", setting, problem)
    wrapper, additions = dict(texts.wrapper), dict(texts.additions)
    for name, text in given.items():
        if name in wrapper:
            for needed in _PLACEHOLDER.findall(built_in_wrapper()[name]):
                if f"{{{needed}}}" not in text:
                    raise SettingError(f"The wording of {name} lacks {{{needed}}}. Put it in.")
            wrapper[name] = text.strip()
        elif name == "addition" or name in pages:
            page = "" if name == "addition" else name
            additions[page] = [*additions.get(page, ()), text.strip()]
        else:
            known = allowed([*wrapper, "addition", *pages], name)
            raise SettingError(f"A wording has no text called {name}. {known}")
    return replace(texts, wrapper=wrapper, additions=additions)


def load_additions(library: Library, setting: str, pages: Collection[str]) -> dict[str, list[str]]:
    """Load the additions that the setting names, by page.

    `additions/NAME.txt` joins the system prompt, and `additions/NAME.Page.txt` follows a page.
    """
    files = library.files("additions", ".txt")
    known = sorted({stem.partition(".")[0] for stem in files})
    additions: dict[str, list[str]] = {}
    for name in checks.names(setting):
        if name not in known:
            fix = f"Write {library.own / 'additions' / name}.txt."
            problem = f"No addition is called {name}. {fix} {allowed(known, name) if known else ''}"
            raise SettingError.about("llm_additions", setting, problem.strip())
        for stem, path in files.items():
            addition, _, page = stem.partition(".")
            if addition != name:
                continue
            if page and page not in pages:
                raise SettingError(f"{path} names no page of the session. {allowed(pages, page)}")
            additions.setdefault(page, []).append(translated(read_text(path).strip()))
    return additions
