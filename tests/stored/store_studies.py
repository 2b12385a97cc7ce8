"""Stores a finished and a stopped study, for every later release to open. Never remake old ones.

    python -m tests.stored.store_studies studies_N

Their replies come from the loopback server, not from a model.
"""

import sys
import tempfile
import zipfile
from pathlib import Path

from tests.studies.running import Study, counting
from tests.support.answers import asks
from tests.support.lab import Lab
from tests.support.loopback import Loopback, Status

STUDY = (
    'config = "ultimatum"\nparticipants = 2\nreplications = 2\nseed = 1\n[settings]\nquiz = false\n'
)


def main(name):
    with tempfile.TemporaryDirectory() as folder, Loopback(counting()) as loopback:
        lab = Lab(folder)
        lab.env |= loopback.env
        Study(lab, STUDY, "finished").run()
        offer = counting()
        # The key fails after the second session's offer.
        loopback.answer = lambda call: (
            Status(401) if asks(call, "accepted") and len(loopback.calls) > 6 else offer(call)
        )
        Study(lab, STUDY, "stopped").run(succeeds=False)
        target = Path(__file__).with_name(f"{name}.zip")
        with zipfile.ZipFile(target, "x", zipfile.ZIP_LZMA) as archive:
            for path in sorted(
                [*lab.folder.glob("finished/**/*"), *lab.folder.glob("stopped/**/*")]
            ):
                archive.write(path, path.relative_to(lab.folder))


if __name__ == "__main__":
    main(sys.argv[1])
