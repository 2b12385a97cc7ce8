"""Seeded pages of Bootstrap's and oTree's usual parts. They say nothing of how they will look."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

_FRAME = """<!DOCTYPE html><html><head>
<link rel="stylesheet" href="/static/bootstrap5/css/bootstrap.min.css">
<link rel="stylesheet" href="/static/otree/css/theme2.css"><style>{css}</style></head>
<body><div class="otree-body container"><h2 class="otree-title" id="_otree-title">Task</h2>
<form class="otree-form" id="form" method="post"><div class="otree-content">{content}
<button class="otree-btn-next btn btn-primary">Next</button></div></form></div></body></html>"""

_THEMES = ("primary", "secondary", "success", "danger", "warning", "info", "dark")
_COLOURS = ("red", "blue", "green", "orange", "purple", "#c0392b", "#2980b9", "rgb(22,160,60)")
_COLOURS += ("hsl(300, 70%, 40%)", "teal", "crimson", "var(--bs-danger)", "goldenrod")
_GROUNDS = ("yellow", "lightblue", "lightgreen", "pink", "#ffd6d6", "rgba(0, 0, 255, .2)", "silver")
_SPACING = ("ms-1", "ms-3", "me-2", "mx-2", "px-2", "ps-3", "pe-1", "p-1", "m-2", "ms-md-4", "mt-2")
_SPACING += ("ms-0", "py-1", "float-end", "d-inline-block", "badge bg-secondary", "small")
_SPACING += ("d-inline-block me-3", "d-block", "border px-1", "btn btn-sm btn-light")
_ROOM = (
    "margin-left:8px",
    "padding:0 .5em",
    "margin:0 1rem 0 0",
    "margin-inline:6px",
    "float:right",
)
_ROOM += ("display:inline-block;width:6em", "display:inline-block;min-width:90px", "padding:4px 0")
_ROOM += ("position:absolute;right:20px", "position:relative", "font-size:1.3em", "margin:0")
_ROOM += ("padding-inline-start:1em", "border-left:3px solid #ccc", "display:inline")
_LINES = ("", "", "", "d-flex", "d-flex gap-3", "d-flex justify-content-between", "d-grid")
_LINES += ("d-flex flex-column", "d-flex justify-content-around", "d-flex justify-content-center")


@dataclass
class Part:
    #: `line`, `options`, `buttons`, `board` or `table`.
    kind: str
    #: Each is drawn once, and nowhere else on the page. A table's heads are not among them.
    words: list[str]
    html: str = ""
    heads: list[str] = field(default_factory=list)
    #: Whether nothing in it has been given a look of its own.
    is_plain: bool = False
    #: Its HTML has spaces between its words, which a reader may keep wherever they touch.
    has_spaces: bool = False


@dataclass
class Page:
    html: str
    fields: list[str]
    parts: list[Part]


def page(seed: int) -> Page:
    maker = _Maker(Random(seed))
    kinds: list[Callable[[], Part]] = [maker.line, maker.options, maker.board, maker.table]
    parts = [maker.rng.choice(kinds)() for _ in range(3)]
    # All the buttons of a page are each other's neighbours, so it has one set or none.
    if maker.rng.random() < 0.4 and not any("btn" in part.html for part in parts):
        parts.append(maker.buttons())
    with_buttons = [part for part in parts if "btn" in part.html]
    for part in with_buttons if len(with_buttons) > 1 else ():
        part.is_plain = False
    content = "".join(f"<p>Look at this.</p>{maker.wrapped(part.html)}" for part in parts)
    return Page(_FRAME.format(css=maker.css, content=content), maker.fields, parts)


class _Maker:
    def __init__(self, rng: Random) -> None:
        self.rng, self.css = rng, ""
        self.fields: list[str] = []
        self._words = iter(rng.sample(range(100, 1000), 400))

    def words(self, count: int) -> list[str]:
        return [f"Q{next(self._words)}" for _ in range(count)]

    def rule(self, declarations: str, suffix: str = "") -> str:
        """The name of a new class in the app's stylesheet."""
        name = f"own{self.css.count('{')}"
        self.css += f".{name}{suffix} {{ {declarations} }}\n"
        return name

    def look(self, chance: float) -> str:
        """Classes, at that chance."""
        pick = self.rng.choice
        if self.rng.random() >= chance:
            return ""
        return pick(
            [
                lambda: f"text-{pick(_THEMES)}",
                lambda: f"bg-{pick(_THEMES[:-1])}",
                lambda: pick(["fw-bold", "text-decoration-underline"]),
                lambda: self.rule(f"color: {pick(_COLOURS)} !important"),
                lambda: self.rule(f"background: {pick(_GROUNDS)} !important"),
                lambda: self.rule(pick(["font-weight: 700", "font: bold 1em serif"])),
                lambda: self.rule("text-decoration: underline"),
                lambda: self.rule(f"border: 3px solid {pick(_COLOURS)} !important"),
            ]
        )()

    def piece(self, word: str, chance: float) -> str:
        pick, look = self.rng.choice, self.look(chance)
        room = pick(["", pick(_SPACING), self.rule(pick(_ROOM))])
        tag = pick(["span", "span", "small", "i", *["b", "u", "mark", "strong"] * (chance > 0)])
        if self.rng.random() < 0.12:
            side = pick(["::before", "::after", ":before"])
            made = self.rule(pick([f'content: "{word}"', "content: attr(data-word)"]), side)
            return f'<{tag} data-cell class="{room} {look} {made}" data-word="{word}"></{tag}>'
        return f'<{tag} data-cell class="{room} {look}">{word}</{tag}>'

    def wrapped(self, html: str) -> str:
        wrappers = ['<div class="clearfix">{}</div>'] * 3 + [
            '<div class="card"><div class="card-body clearfix">{}</div></div>',
            '<div class="row"><div class="col-md-8">{}</div></div>',
            '<div class="clearfix" style="max-width: 420px">{}</div>',
        ]
        return self.rng.choice(wrappers).format(html)

    def line(self) -> Part:
        words, chance = self.words(self.rng.randint(2, 4)), self.rng.choice([0, 0.5])
        glue = self.rng.choice(["", "", " "])
        html = glue.join(self.piece(word, chance) for word in words)
        tag = self.rng.choice(["p", "div", "div", "li"])
        html = f'<{tag} class="{self.rng.choice(_LINES)}">{html}</{tag}>'
        return Part("line", words, html, has_spaces=bool(glue))

    def options(self) -> Part:
        pick, name = self.rng.choice, f"field{len(self.fields)}"
        self.fields.append(name)
        words, chance = self.words(self.rng.randint(2, 4)), pick([0, 0.7])
        style, html = pick(["check", "inline", "toggle", "wrapped", "bare", "button", "list"]), ""
        badges = self.words(len(words)) if style != "list" and self.rng.random() < 0.4 else []
        room = pick(["badge bg-secondary ms-3", "ms-2", "float-end", "px-1", ""])
        for number, word in enumerate(words):
            look, own = self.look(chance), f"{name}_{number}"
            theme = pick(_THEMES) if chance else "primary"
            text = f"<span>{word}</span>" + (
                f'<span class="{room}">{badges[number]}</span>' if badges else ""
            )
            box = f'<input type="radio" name="{name}" value="{number}" id="{own}"'
            label = f'<label data-cell for="{own}" class'
            html += {
                "check": f'<div class="form-check">{box} class="form-check-input">'
                f'{label}="form-check-label {look}">{text}</label></div>',
                "inline": f'<div data-cell class="form-check form-check-inline {look}">{box}>'
                f'<label for="{own}">{text}</label></div>',
                "toggle": f'{box} class="btn-check">'
                f'{label}="btn btn-outline-{theme}">{text}</label>',
                "wrapped": f'{label}="d-block {look}">{box}> {text}</label>',
                "bare": f'<div data-cell class="{look}">{box}> {text}</div>',
                "button": f'<button data-cell name="{name}" value="{number}" '
                f'class="btn btn-{theme}">{text}</button> ',
                "list": f'{label}="list-group-item list-group-item-{theme}">{box}> {text}</label>',
            }[style]
        pairs = [word for pair in zip(words, badges, strict=False) for word in pair]
        return Part("options", words, html, heads=pairs, is_plain=not chance)

    def buttons(self) -> Part:
        words, is_plain = self.words(self.rng.randint(2, 4)), self.rng.random() < 0.4
        kind = self.rng.choice(["btn btn-{}", "btn btn-outline-{}", "link-{}"])
        tag = 'a href="#"' if kind.startswith("link") else 'button type="button"'
        themes = ("primary",) if is_plain else _THEMES
        html = " ".join(
            f'<{tag} data-cell class="{kind.format(self.rng.choice(themes))}">'
            f"{word}</{tag.split()[0]}>"
            for word in words
        )
        return Part("buttons", words, f"<p>{html}</p>", is_plain=is_plain)

    def board(self) -> Part:
        pick = self.rng.choice
        height, width, chance = self.rng.randint(2, 3), pick([2, 3, 4]), pick([0, 0.25])
        words = self.words(height * width)
        shared = pick(["", "border", "border bg-light", "bg-info text-center", "fw-bold p-2"])
        fixed = f"width: {width * 70 + 20}px"
        # The classes of the whole, of each row if rows are elements, and of each tile.
        whole, row, tile = pick(
            [
                lambda: (
                    self.rule(f"display: grid; grid-template-columns: repeat({width}, 4em)"),
                    None,
                    "",
                ),
                lambda: (
                    self.rule(f"display: grid; gap: 4px; grid-template-columns: {'1fr ' * width}"),
                    None,
                    "",
                ),
                lambda: (
                    self.rule(
                        f"display: grid; grid-template-columns: repeat(auto-fill, 70px); {fixed}"
                    ),
                    None,
                    "",
                ),
                lambda: (
                    self.rule(f"display: grid; grid: repeat({height}, 2em) / auto-flow"),
                    None,
                    "",
                ),
                lambda: (f"d-flex flex-wrap {self.rule(fixed)}", None, self.rule("width: 70px")),
                lambda: (
                    "d-flex flex-wrap",
                    None,
                    self.rule(f"flex: 0 0 {100 / width - 0.01:.2f}%"),
                ),
                lambda: (
                    "d-flex flex-wrap gap-2",
                    None,
                    self.rule(f"width: calc({100 // width}% - 8px)"),
                ),
                lambda: ("d-flex flex-wrap gap-2", None, self.rule(f"width: {100 // width - 1}%")),
                lambda: (self.rule(fixed), None, self.rule("float: left; width: 70px")),
                lambda: (
                    "",
                    None,
                    self.rule(f"float: {pick(['left', 'right'])}; width: {100 // width}%"),
                ),
                lambda: (self.rule(fixed), None, self.rule("display: inline-block; width: 66px")),
                lambda: ("row", None, f"{pick(['col', 'col-md', 'col-lg'])}-{12 // width}"),
                lambda: (f"row row-cols-{width} g-2", None, "col"),
                lambda: ("", "row", pick(["col", "col-2", "col-sm", "col-auto"])),
                lambda: ("", pick(["d-flex", "d-flex flex-row-reverse"]), "p-2"),
                lambda: ("", "", self.rule("display: inline-block; width: 4em")),
                lambda: ("d-table", "d-table-row", "d-table-cell p-1"),
            ]
        )()
        tag = pick(["div", "div", "span"])
        tiles = [
            f'<{tag} data-cell class="{tile} {shared} {self.look(chance)}">{w}</{tag}>'
            for w in words
        ]
        glue = pick(["", "\n"])
        if row is not None:
            lines = (glue.join(tiles[n : n + width]) for n in range(0, len(tiles), width))
            tiles = [f'<div class="{row}">{line}</div>' for line in lines]
        html = f'<div class="{whole}">{glue.join(tiles)}</div>'
        return Part("board", words, html, is_plain=not chance)

    def table(self) -> Part:
        pick = self.rng.choice
        height, width, chance = self.rng.randint(2, 5), self.rng.randint(2, 4), pick([0, 0.2])
        heads, words, covered, body = self.words(width), [], set(), ""
        for row in range(height):
            body += f'<tr class="table-{pick(_THEMES)}">' if self.rng.random() < chance else "<tr>"
            for column in range(width):
                if (row, column) in covered:
                    continue
                across = 2 if column + 1 < width and (row, column + 1) not in covered else 1
                # The last column keeps every row from being covered whole.
                down = 2 if row + 1 < height and column + across < width else 1
                across, down = (size if self.rng.random() < 0.15 else 1 for size in (across, down))
                covered |= {(row + r, column + c) for r in range(down) for c in range(across)}
                words += self.words(1)
                spans = f'colspan="{across}" rowspan="{down}"'
                body += f'<td data-cell {spans} class="{self.look(chance)}">{words[-1]}</td>'
        stripes = self.rule("background: #f2f2f2", " tbody tr:nth-child(odd)")
        kind = pick(
            ["", "table", "table table-striped", "table table-bordered", "table table-dark"]
        )
        kind = stripes if height > 3 and not chance and self.rng.random() < 0.5 else kind
        head = "".join(f"<th data-cell>{word}</th>" for word in heads)
        html = f'<table class="{kind}"><thead><tr>{head}</thead><tbody>{body}</tbody></table>'
        return Part("table", words, html, heads, is_plain=not chance and "dark" not in kind)
