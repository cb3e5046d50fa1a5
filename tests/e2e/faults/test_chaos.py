"""The short forms of tests/bench/faults.py and tests/bench/bad_days.py."""

import pytest

from scenarios.chaos import crawl_through_storm
from scenarios.outages import crawl_through_bad_days

pytestmark = pytest.mark.slow


def test_nothing_is_lost_or_impolite_through_kills_freezes_and_restarts(tmp_path, postgres):
    figures = crawl_through_storm(tmp_path, postgres.new_database(), pages=3000, faults=14,
                                  restarts=2, seed=1)
    # The scenario checks the crawl. This checks that the storm really did hit work in progress.
    assert figures.takeovers > 0 and figures.reconnections > 0


def test_every_page_is_recorded_through_outages_kills_and_a_wiped_redis(tmp_path):
    figures = crawl_through_bad_days(tmp_path, None, hosts=10, pages=3000, outages=12, longest=8,
                                     kills=6, seed=1)
    assert figures.outages_waited_for > 0 and figures.most_in_store > 0
