"""The tutorial and the guides give what they promise."""

import re

import pytest

from fleet import BIN, ROOT
from guides import GUIDES, follow

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", GUIDES)
def test_the_commands_of_a_guide_print_what_it_shows(name):
    assert follow(name, BIN, ROOT / "docs", ROOT / "deploy") > 0


def test_every_guide_in_the_index_is_followed_here():
    index = (ROOT / "docs/README.md").read_text().partition("## Reference")[0]
    assert re.findall(r"\]\((.+?)\)", index) == GUIDES
