"""Images in a request: sent to a model that can see, and left to their alt text otherwise."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from llm_bots.providers.base import CallError, Image, Message, Provider, Reply, Request
from llm_bots.providers.response import Response

NOT_SENT = "alt text in place of images"

_ABOUT_IMAGES = r"image|vision|multi.?modal"
_UNSUPPORTED = (
    r"(not|n't|only) support|unsupported (content|input|type)|no endpoints|unknown variant"
    r"|not (a )?(vision|multi.?modal)|not enabled|at most 0|must be a string"
)


def parts_of(
    provider: Provider, message: Message, text: Callable[[str], Any], image: Callable[[Image], Any]
) -> list[Any]:
    """Gives each image after the mark that stands for it on its screen, then the text."""
    shown = message.images if provider.sees_images else ()
    parts = [part for each in shown for part in (text(each.mark), image(each))]
    return [*parts, text(message.text)]


def content_of(provider: Provider, message: Message, image: Callable[[Image], Any]) -> object:
    """Gives a message as OpenAI and Anthropic take it: plain text, unless it has images."""
    parts = parts_of(provider, message, lambda text: {"type": "text", "text": text}, image)
    return parts if len(parts) > 1 else message.text


def without_images(provider: Provider, request: Request, response: Response) -> CallError | None:
    """Asks again with alt text alone, if the model cannot see. A fault in one image is not that."""
    about_sight = response.says(_ABOUT_IMAGES) or response.says("must be a string")
    refused = response.status in (400, 404, 415, 422, 500, 501) and response.says(_UNSUPPORTED)
    if request.images and about_sight and refused:
        provider.sees_images = False
        return response.adapted("Now sending alt text in place of images")
    return None


def noting_unsent_images(provider: Provider, request: Request, reply: Reply) -> Reply:
    is_unsent = request.images and not provider.sees_images
    return replace(reply, changes=(*reply.changes, NOT_SENT)) if is_unsent else reply
