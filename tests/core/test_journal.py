import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vmlbench.chat import Reply
from vmlbench.errors import StoreError
from vmlbench.store.journal import Entry, Journal

values = st.recursive(
    st.none() | st.integers(-(2**63), 2**63) | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


def contents(journal):
    return [(entry.place, entry.value, entry.reply) for entry in journal]


@given(st.lists(st.tuples(values, st.text()), min_size=1, max_size=5), st.floats(0, 1))
def test_a_cut_at_any_byte_loses_only_the_torn_entry(items, share):
    entries = [Entry(str(n), "r", v, "learner", Reply(text)) for n, (v, text) in enumerate(items)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        journal = Journal(folder)
        for entry in entries:
            journal.append(entry)
        file = folder / "journal.jsonl"
        kept = file.read_bytes()[: int(share * file.stat().st_size)]
        file.write_bytes(kept)

        resumed, whole = Journal(folder), kept.count(b"\n")
        assert contents(resumed) == contents(entries[:whole])
        for entry in entries[whole:]:
            resumed.append(entry)
        assert contents(Journal(folder)) == contents(entries)
        resumed.compress()
        assert contents(Journal(folder)) == contents(entries)


def test_a_changed_reply_is_named(tmp_path):
    Journal(tmp_path).append(Entry("test/7", "abc", 1, "learner", Reply("Output: 1")))
    file = tmp_path / "journal.jsonl"
    file.write_bytes(file.read_bytes().replace(b"Output: 1", b"Output: 0"))
    with pytest.raises(StoreError, match="test/7 was changed"):
        Journal(tmp_path)
