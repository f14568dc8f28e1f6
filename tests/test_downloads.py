import hashlib

import pytest

from fairrepro.downloads import Remote
from fairrepro.errors import InputError

CONTENT = b"0123456789" * 10


def remote(server):
    return Remote(f"{server.url}/file.bin", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


def test_a_file_is_fetched_once(server, tmp_path):
    server.files["/file.bin"] = CONTENT
    assert remote(server).fetch(tmp_path).read_bytes() == CONTENT
    server.files.clear()
    assert remote(server).fetch(tmp_path).read_bytes() == CONTENT


@pytest.mark.parametrize("served", [CONTENT[:50], CONTENT[::-1], b"<html>Sign in</html>", None])
def test_a_bad_download_leaves_nothing_and_says_where_to_put_the_file(server, tmp_path, served):
    server.files["/file.bin"] = served
    with pytest.raises(InputError, match=f"{server.url}/file.bin.*{tmp_path.name}"):
        remote(server).fetch(tmp_path)
    assert not list(tmp_path.iterdir())
