import pytest

from innersearch.errors import InputError
from innersearch.plumbing.files import read_text, write_whole


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "table.csv"
    write_whole(path, "old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_whole(path, "new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("table.csv", "old")]


@pytest.mark.parametrize(
    "encoding",
    ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "cp1252"],
)
@pytest.mark.parametrize("last", ["café", "€5", "it’s\r\n", "plain\r\n"])
@pytest.mark.parametrize("rows", [1, 30_000])
def test_text_is_read_as_it_was_saved(tmp_path, encoding, last, rows):
    text = "parent,child\r\n" + "root,a\r\n" * rows + f"root,{last}"
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "file", max_bytes=10**7) == text


def test_a_file_that_is_not_text_is_refused(tmp_path):
    (tmp_path / "file").write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match="not text"):
        read_text(tmp_path / "file", max_bytes=1000)
