"""One field of each kind."""

from decimal import Decimal

from llm_bots.page import Choice, Field


def choice(name, options, **more):
    return Field(name, "", "choice", choices=tuple(Choice(*o) for o in options.items()), **more)


OFFER = Field("offer", "Your offer", "integer", minimum=Decimal(0), maximum=Decimal(100))
PRICE = Field("price", "", "decimal", minimum=Decimal(0), step=Decimal("0.01"), unit="€")
GUESS = Field("guess", "", "decimal")
SLIDER = Field("bet", "", "integer", minimum=Decimal(1), maximum=Decimal(21), step=Decimal(5))
ACCEPT = choice("accept", {"Accept": "True", "Reject": "False"})
SCALE = choice("scale", {"1": "7", "2": "1", "3": "2"})
NOTE = Field("note", "", "text", max_length=20)
BOX = Field("box", "", "checkbox", required=False)
