"""The mutants keep up with the code. scripts/mutants is what runs them."""

import tomllib

from conftest import ROOT


def test_the_old_text_of_every_mutant_occurs_exactly_once():
    counts = {
        f"{path.stem}/{name}": (ROOT / mutant["file"]).read_text().count(mutant["old"])
        for path in (ROOT / "tests" / "mutants").glob("*.toml")
        for name, mutant in tomllib.loads(path.read_text()).items()
    }
    assert counts
    assert {name: count for name, count in counts.items() if count != 1} == {}
