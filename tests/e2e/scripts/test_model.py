"""The scripts against a seeded model of two fleets; see scenarios/model.py."""

import pytest

from scenarios.model import Model


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(seed, marks=pytest.mark.slow)
                                          for seed in range(3, 9))])
def test_the_books_balance_and_the_limits_hold_after_every_step(scripts, seed):
    model = Model(scripts, seed)
    for _ in range(400):
        model.step()
    model.finish()
    assert model.fleets[0].store.exchanges > 0
    assert any(lease.entry[0] == "c" for fleet in model.fleets for lease in fleet.leases.values())


@pytest.mark.parametrize("seed", [11, pytest.param(12, marks=pytest.mark.slow)])
def test_an_error_at_any_call_to_redis_leaves_a_script_whole_or_undone(scripts, seed):
    tried = {}

    def try_errors(prefix, arguments):
        if arguments[0] not in tried or model.random.random() < 0.25:
            calls = scripts.check_whole_or_nothing(prefix, arguments)
            tried[arguments[0]] = tried.get(arguments[0], 0) + calls

    model = Model(scripts, seed)
    scripts.before_call = try_errors
    for _ in range(200):
        model.step()
    scripts.before_call = None
    model.finish()
    assert tried.keys() >= {"admit", "fetcher_turn", "stage_turn", "heartbeat", "join", "pause"}
    assert sum(tried.values()) > 1000
