"""What a model is asked to reply, and the strict reading of its reply into a form."""

from llm_bots.answer._format import Answer, AnswerFormat, Explain
from llm_bots.answer._unreadable import UnreadableAnswer

__all__ = ["Answer", "AnswerFormat", "Explain", "UnreadableAnswer"]
