from .notebooks import Results as Results
from .notebooks import load as load
from .notebooks import run_study as run_study
