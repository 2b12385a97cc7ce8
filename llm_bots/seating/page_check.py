"""Refuses a session whose pages a model could not get whole, before anything is paid for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from llm_bots import browser, checks
from llm_bots.checks import Config
from llm_bots.errors import SettingError
from llm_bots.otree_internals import templates
from llm_bots.otree_internals.files import has_static_file, load_stylesheet
from llm_bots.otree_internals.hooks import app_clock
from llm_bots.page import View, gaps, needs_a_browser, read_page
from llm_bots.page.gaps import Gap
from llm_bots.page.hooks import hooks_of


@dataclass(frozen=True)
class PageNeeds:
    """What a model needs for one page, or would miss there."""

    #: The page's name, as `app.Page`.
    name: str
    #: Its HTML alone does not say what a person sees there.
    needs_browser: bool
    gaps: tuple[Gap, ...]


def needs_of(config: Config) -> list[PageNeeds]:
    """List the pages that this session may show which need a browser or have gaps."""
    found = []
    for app in config["app_sequence"]:
        for page, round_numbers in templates.pages_to_read(app, config).items():
            html, name = templates.outline(app, page, config), f"{app}.{page.__name__}"
            if templates.is_wait_page(page):
                has_chat = templates.CHAT in html and config["llm_max_turns"] != 0
                needs = PageNeeds(name, False, (gaps.page_gap(name, "chat"),) if has_chat else ())
            else:
                needs = page_needs(app, page.__name__, html, config)
            is_needy = needs.needs_browser or needs.gaps
            verdicts = (templates.is_shown(page, number, config) for number in round_numbers)
            if is_needy and any(verdict is not False for verdict in verdicts):
                found.append(needs)
    return found


def page_needs(app: str, page: str, html: str, config: Config) -> PageNeeds:
    name, hooks = f"{app}.{page}", hooks_of(app, page)
    if hooks.text is not None:
        return PageNeeds(name, False, ())
    view, outside = _view_of(html), gaps.outside_of(html)
    # An outline is read without its form.
    view = replace(view, own_boxes=tuple(n for n in view.own_boxes if _is_no_field(app, page, n)))
    needs_browser = not hooks.is_declared and needs_a_browser(view)
    own = partial(outside.with_their_own, load_stylesheet)
    files, images = own(outside.styles), [picture.source for picture in view.pictures]
    if needs_browser and config["llm_scripts"] != "off":
        files += own(outside.scripts)
        images += outside.images  # a script may show those that are hidden
    files += images if config["llm_images"] else ()
    lacking = (one for one in files if gaps.is_elsewhere(one) and not has_static_file(one))
    found = [gaps.tag_gap(name, tag) for tag in outside.tags]
    return PageNeeds(name, needs_browser, (*found, *(gaps.file_gap(name, a) for a in lacking)))


def _is_no_field(app: str, page: str, name: str) -> bool:
    found = templates.find_page(app, page)
    is_listed = name in (getattr(found, "form_fields", None) or ())
    return not (name and (is_listed or "get_form_fields" in vars(found or object)))


@lru_cache(maxsize=256)
def _view_of(html: str) -> View:
    return read_page(html, {}, load_stylesheet)


def check_pages(config: Config, *, has_machines: bool, reads_people: bool) -> None:
    """Refuse pages with gaps, and turn `llm_scripts=auto` into `run` if a page needs that.

    `reads_people` is for a model that is to be given the pages which a person has had.
    """
    needs = needs_of(config)
    scripted = [one.name for one in needs if one.needs_browser]
    found = [gap for one in needs for gap in one.gaps]
    if reads_people:
        found += [gaps.page_gap(name, "scripts") for name in scripted]
    if has_machines and scripted and config["llm_scripts"] == "auto":
        config["llm_scripts"] = "run"
    problems: list[str] = []
    if has_machines and config["llm_scripts"] == "run":
        found += _clock_gaps(scripted) if config["llm_seats"] == "all" else ()
        problems += filter(None, [browser.problem_for(scripted)])
    if refused := gaps.unaccepted(found, checks.names(config["llm_accept_gaps"])):
        problems.append(gaps.refusal(refused))
    if problems:
        raise SettingError("\n".join(problems))


def check_pages_seen(pages: Iterable[tuple[str, str]], config: Config) -> None:
    """Refuse pages that twins could not get as people had them. Each is an app and a name."""
    found: list[Gap] = []
    for app, name in dict.fromkeys(pages):
        page = templates.find_page(app, name)
        needs = page and page_needs(app, name, templates.outline(app, page, config), config)
        found += needs.gaps if needs else ()
        if not needs or needs.needs_browser:  # of another project's page, nothing is known
            found.append(gaps.page_gap(f"{app}.{name}", "scripts"))
    if refused := gaps.unaccepted(found, checks.names(config["llm_accept_gaps"])):
        raise SettingError(gaps.refusal(refused))


def _clock_gaps(scripted: list[str]) -> Iterator[Gap]:
    for app, name in {name.partition(".")[0]: name for name in reversed(scripted)}.items():
        if app_clock.reads_another_clock(app):
            yield gaps.page_gap(name, "clock")
