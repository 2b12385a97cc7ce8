"""Makes the commands' HTML pages from the templates in `templates/`."""

from pathlib import Path

from mako.lookup import TemplateLookup

_TEMPLATES = TemplateLookup(
    [str(Path(__file__).with_name("templates"))],
    imports=["from html import escape"],
    default_filters=["str", "escape"],
    strict_undefined=True,
)


def render(template: str, **values: object) -> str:
    """Fills in a template. Every value that it prints is escaped, so text stays text."""
    return str(_TEMPLATES.get_template(template).render(**values)).strip() + "\n"
