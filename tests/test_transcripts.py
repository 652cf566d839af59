import difflib
import re

import pytest
from support import transcript
from support.environment import ROOT

FOLDER = ROOT / "tests/transcripts"
PAGES = sorted(ROOT.glob("docs/**/*.md"))


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.txt")))
def test_transcript(bare, pytestconfig, name):
    path = FOLDER / f"{name}.txt"
    written = path.read_text()
    replayed = transcript.replay(written, bare)
    if replayed != written and pytestconfig.getoption("rewrite"):
        path.write_text(replayed)
    elif replayed != written:
        sides = [text.splitlines(keepends=True) for text in (written, replayed)]
        pytest.fail("".join(difflib.unified_diff(*sides, str(path), "now")), pytrace=False)


@pytest.mark.parametrize(
    "page", [each for each in PAGES if "```console" in each.read_text()], ids=lambda page: page.stem
)
def test_the_manuals_examples(bare, page):
    written = transcript.of_page(page.read_text())
    replayed = transcript.replay(written, bare)
    assert replayed == written, replayed


def test_the_manuals_links_hold():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES]:
        for name, anchor in re.findall(r"\]\(([\w/.-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = (page.parent / name if name else page).read_text().lower()
            titles = [re.sub(r"[^\w -]", "", each) for each in re.findall("^#+ (.*)", target, re.M)]
            assert not anchor or anchor in [each.replace(" ", "-") for each in titles], (
                page,
                anchor,
            )


@pytest.mark.parametrize(
    ("written", "replayed"),
    [
        ("$ echo a\nb\n\n# next\n", "$ echo a\na\n\n# next\n"),
        ("$ echo a; echo b\na\n", "$ echo a; echo b\na\nb\n"),
        ("$ false\n...\n", "$ false\n[exit 1]\n"),
        ("$ echo <dir> in 1.5s\n", "$ echo <dir> in 1.5s\n<dir> in <time>\n"),
        ("$ seq 12\n1\n...\n1<any>\n", "$ seq 12\n1\n...\n1<any>\n"),
    ],
)
def test_only_output_that_differs_is_replaced(bare, written, replayed):
    assert transcript.replay(written, bare) == replayed
