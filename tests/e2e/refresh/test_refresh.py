"""The small form of tests/bench/weekly.py."""

import pytest

from scenarios.refresh import refresh

pytestmark = pytest.mark.slow


def test_a_second_week_finds_exactly_the_changes_and_moves_few_bytes(tmp_path):
    figures = refresh(tmp_path, pages=5000)
    assert figures["changes"] == 60
    assert figures["second"].bytes < 0.05 * figures["first"].bytes
    assert min(figures["first"].reused, figures["second"].reused) >= 0.99
