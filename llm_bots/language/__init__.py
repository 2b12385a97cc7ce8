"""Says the lab's and the games' sentences in the language of the session.

A sentence is written whole and in English, with `{names}` for its values. Catalogues translate it.
"""

from llm_bots.language._current import OFF as OFF
from llm_bots.language._current import Language as Language
from llm_bots.language._current import current as current
from llm_bots.language._current import language_of as language_of
from llm_bots.language._current import speak as speak
from llm_bots.language._current import speaking as speaking
from llm_bots.language._sentences import SPACED_LETTER as SPACED_LETTER
from llm_bots.language._sentences import Phrase as Phrase
from llm_bots.language._sentences import fill as fill
from llm_bots.language._sentences import gettext as gettext
from llm_bots.language._sentences import in_english as in_english
from llm_bots.language._sentences import is_listed as is_listed
from llm_bots.language._sentences import mentions as mentions
from llm_bots.language._sentences import ngettext as ngettext
from llm_bots.language._sentences import number_text as number_text
from llm_bots.language._sentences import pattern_of as pattern_of
from llm_bots.language._sentences import pgettext as pgettext
from llm_bots.language._sentences import translated as translated
