"""Comparing the folder with the store."""

from hypothesis import given
from hypothesis import strategies as st

from pitwatch.capture.changes import changed_paths

_FILES = st.dictionaries(st.sampled_from([b"%d.png" % n for n in range(12)]), st.tuples(*[st.integers(0, 1)] * 3))


@given(_FILES, _FILES, st.integers(1, 3))
def test_exactly_the_new_changed_and_gone_files_are_reported(on_disk, stored, pages):
    def entries(files):
        return [(path, *signature) for path, signature in files.items()]

    reported = changed_paths(iter(entries(on_disk)), lambda: entries(stored) * pages)
    assert sorted(reported) == sorted(path for path in on_disk | stored if on_disk.get(path) != stored.get(path))
