"""Tells a model what to reply, and reads its reply strictly into a form."""

from llm_bots.answer._entries import by_posted_value
from llm_bots.answer._format import Answer, AnswerFormat, Explain
from llm_bots.answer._unreadable import UnreadableAnswer

__all__ = ["Answer", "AnswerFormat", "Explain", "UnreadableAnswer", "by_posted_value"]
