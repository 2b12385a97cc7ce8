"""Makes the preview in the admin's form. The server runs it as `python -m llm_lab.rehearsal`.

It reads a config's `name`, the `size` and the `changes` as JSON, and writes a line of JSON for
each part as soon as that is known: the seating, the first pages, and the cost.
"""

import json
import logging
import sys
from contextlib import redirect_stdout

from llm_bots._setup.installation import load_project_in_memory


def main() -> None:
    request, output = json.load(sys.stdin), sys.stdout
    logging.disable(logging.WARNING)
    with redirect_stdout(sys.stderr):  # an app may print
        load_project_in_memory()
        # It needs the project loaded.
        from llm_lab.study.cost.one_session import preview

        try:
            for part in preview(**request):
                print(json.dumps(part), file=output, flush=True)
        except Exception as error:  # the app's own, for the form to show
            print(json.dumps({"error": str(error) or repr(error)}), file=output, flush=True)


if __name__ == "__main__":
    main()
