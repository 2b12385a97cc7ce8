"""Holds a chapter of a report, and names the files of its tables and figures."""

from dataclasses import dataclass

from matplotlib.figure import Figure

from llm_bots.reporting.parts import Part, Picture, Table


@dataclass(frozen=True, eq=False)
class Chapter:
    name: str
    title: str
    parts: list[Part]
    is_appendix: bool = False

    @property
    def heading(self) -> str:
        return f"Appendix: {self.title}" if self.is_appendix else self.title

    def stem_of(self, part: Table | Picture) -> str:
        return f"{self.name}_{part.name}"

    def figures_of(self, picture: Picture) -> dict[str, Figure]:
        """Returns the picture's figures by their files' names, which lack a suffix."""
        first = f"figures/{self.stem_of(picture)}"
        numbered = enumerate(picture.figures, 1)
        return {first if n == 1 else f"{first}_{n}": figure for n, figure in numbered}
