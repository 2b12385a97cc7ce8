import pytest

from tests.language import made_up
from tests.support.lab import Lab


@pytest.fixture(scope="module")
def server(tmp_path_factory, provider):
    """An English project, so that whatever forgets a session's language comes out in English."""
    lab = Lab(tmp_path_factory.mktemp("lab"), sends_field_names=False)
    lab.add_app("wordless")
    made_up.teach(lab)
    with lab.server("serve", env=provider.env) as server:
        yield server
