"""What concerns a crawl as a whole stays right when its hosts lie in different shards."""

import json
import signal
import time

import pytest

from fleet import eventually
from servers import Dns
from sites import Gate, answer, free_port, most_at_once, page, redirect, tree
from topologies import Cluster
from scenarios.web import Web, apart, outcomes, shard_of

# These hold on one Redis too, and are run here again.
from complete.test_loosening import (  # noqa: F401
    test_a_fleet_goes_on_when_a_limit_is_raised,
    test_under_max_pages_a_slow_host_keeps_its_share_and_what_is_left_is_given_out)
from complete.test_lost_redis import (  # noqa: F401
    test_a_fleet_whose_redis_is_emptied_in_mid_crawl_goes_on_and_says_so)
from complete.test_outages import (  # noqa: F401
    failing, test_a_fleet_ends_incomplete_and_the_printed_command_gets_the_rest,
    test_an_outage_in_mid_round_costs_no_change, test_retry_reaches_more_failures_than_max_dead)
from complete.test_overflow import (  # noqa: F401
    test_a_flood_in_the_inbox_delays_no_other_host,
    test_jobs_that_wait_in_the_store_can_be_cancelled,
    test_links_past_max_frontier_wait_in_the_store_and_each_is_fetched_once,
    test_pushed_jobs_come_back_from_the_store_in_order_of_priority)
from complete.test_rounds_aside import (  # noqa: F401
    test_every_goes_on_around_jobs_that_are_set_aside)
from faults.test_daemon_faults import (  # noqa: F401
    test_a_job_that_crashes_its_worker_dies_and_its_batch_mates_do_not)
from fetch.test_identity import (  # noqa: F401
    test_a_caller_does_not_log_a_logged_in_crawls_page_out,
    test_a_named_jar_is_shared_over_the_fleet_and_expires,
    test_a_named_jars_cookie_reaches_the_other_hosts_of_its_domain,
    test_callers_share_no_cookies_with_each_other_or_the_crawl)
from fetch.test_shared_limits import (  # noqa: F401
    named, test_a_host_and_its_www_twin_share_one_limit,
    test_a_retry_after_that_one_crawl_gets_binds_the_other,
    test_fifty_hosts_on_one_address_get_eight_hosts_pace_and_slow_no_other,
    test_leases_that_come_ahead_of_their_time_keep_every_gap,
    test_status_names_the_group_when_another_crawl_takes_turns,
    test_status_why_and_plan_name_the_limit_of_an_address,
    test_the_slots_of_a_crawl_that_was_killed_come_back, test_two_crawls_keep_to_one_crawl_delay)
from jobs.test_jobs import test_a_redirect_delivers_meta_even_to_a_page_that_was_seen  # noqa: F401
from refresh.test_login import (  # noqa: F401
    shop, test_a_new_layout_pauses_the_host_until_it_is_mended,
    test_a_session_that_expires_is_renewed_once_and_its_pages_fetched_again)
from jobs.test_operating import (  # noqa: F401
    test_a_full_results_list_slows_the_crawl_and_loses_nothing,
    test_dead_jobs_are_retried_by_error_or_host_and_their_records_mended,
    test_every_pushed_job_gets_an_answer_in_the_results_list,
    test_the_crawl_and_one_host_can_be_paused,
    test_jobs_in_the_inbox_are_cancelled_and_later_ones_are_not,
    test_waiting_jobs_are_cancelled_by_id_or_host_and_recorded)
from parse.test_learning import (  # noqa: F401
    test_a_fleet_shares_what_it_learns_and_a_host_can_be_exempt,
    test_a_wrong_guess_is_mended_by_a_sample)
from parse.test_traps import (  # noqa: F401
    test_a_fleet_that_a_cap_has_cut_is_complete_once_that_is_raised_or_excluded)
from refresh.test_items import (  # noqa: F401
    listed, test_an_item_is_not_gone_while_a_page_that_could_list_it_is_unseen)
from refresh.test_walls import (  # noqa: F401
    walled, test_a_fleet_waits_at_a_wall_says_so_and_goes_on_when_it_falls,
    test_jobs_at_a_wall_can_be_cancelled_or_accepted)
from refresh.test_django import (  # noqa: F401
    django, test_a_crawl_does_not_log_itself_out_and_logs_in_again_if_it_must)
from refresh.test_rounds import (  # noqa: F401
    test_a_round_is_fed_from_a_cursor_that_outlives_its_updaters)
from refresh.test_schedule import (  # noqa: F401
    test_every_starts_each_round_once_across_restarts_and_not_on_an_unfinished_one,
    test_no_request_starts_outside_the_window_and_status_says_when_it_opens,
    test_the_next_round_is_planned_from_the_store_and_a_running_one_from_the_queue)
from observe.test_status import (  # noqa: F401
    test_the_totals_agree_with_the_server_and_outlast_the_round)
from observe.test_why import (  # noqa: F401
    test_a_url_is_followed_from_the_inbox_to_the_store,
    test_each_end_of_a_url_and_each_rule_is_explained)

pytestmark = pytest.mark.slow


@pytest.fixture
def server(tmp_path):
    return Cluster(tmp_path)


def test_the_number_of_shards_is_set_before_the_first_daemon_and_then_fixed(fleet, serve):
    site = serve({"*": tree(5)}, apart(6))
    assert "at most 64" in fleet.trawl("config", "shards=65", code=2).stderr
    fleet.push(*(site.url("/p/0", host) for host in site.hosts))
    fleet.config(shards=3)
    fleet.start_all()
    fleet.wait()
    assert len(fleet.records()) == 30 and len(fleet.prefixes()) == 4
    assert len({fleet.server.owner(prefix) for prefix in fleet.prefixes()[1:]}) == 3
    assert "another --name" in fleet.trawl("config", "shards=4", code=1).stderr
    assert "another --name" in fleet.trawl("config", "politeness-key=domain", code=1).stderr


def test_a_shard_holds_whole_domains_under_politeness_key_domain(fleet, serve, running):
    site, dns = serve({"*": page()}), running(Dns({"*": ["127.0.0.1"]}))
    fleet.config(politeness_key="domain")
    fleet.start_all(fetcher_args=["--dns-server", dns.address])
    fleet.run(*(site.url("/", host) for host in apart(5, "h{}.example.org")))
    done = [shard["done"] for shard in fleet.status()["shards"]]
    assert done[shard_of("example.org")] == sum(done) == 5


def test_max_pages_is_exact_over_all_shards_whenever_it_is_set(fleet, serve):
    site = serve({"*": tree(40)}, apart(10))
    fleet.start_all(fetchers=2, parsers=2)
    assert len(fleet.run(*(site.url("/p/0", host) for host in site.hosts[:2]))) == 80
    fleet.config(max_pages=137)
    assert len(fleet.run(*(site.url("/p/0", host) for host in site.hosts[2:9]))) == 137
    late = site.url("/p/0", site.hosts[9])
    assert fleet.ask({"url": late})["error"] == "max_pages"
    fleet.config(max_pages=150)
    assert len(fleet.run(late)) == 150 == len(site.got())


def test_max_connections_holds_over_all_shards_and_each_gets_its_turn(fleet, serve):
    site = serve({"*": lambda request: time.sleep(0.05) or page()}, apart(8))
    fleet.config(max_connections=3)
    fleet.start_all(fetchers=2)
    assert len(fleet.run(*(site.url(f"/{n}", h) for h in site.hosts for n in range(12)))) == 96
    assert most_at_once(site.requests) == 3
    assert {request.host for request in site.got()[:48]} == set(site.hosts)


def test_max_connections_counts_the_requests_that_began_before_it_was_set(fleet, serve):
    gate = Gate(page())
    site = serve({"*": gate, "/robots.txt": None}, apart(8))
    fleet.start_all()
    fleet.push(*(site.url("/", host) for host in site.hosts[:4]))
    eventually(lambda: len(site.got()) == 4)
    fleet.config(max_connections=3)
    fleet.push(*(site.url("/", host) for host in site.hosts[4:]))
    eventually(lambda: fleet.status()["waiting"] == 4)
    assert (fleet.status()["fetching"], len(site.requests)) == (4, 8)
    gate.open()
    fleet.wait()
    assert most_at_once(site.requests) == 4


def test_a_full_fetcher_serves_every_shard_in_turn(fleet, serve):
    site = serve({"*": lambda request: time.sleep(0.01) or page()}, apart(8))
    fleet.config(host_connections=10)
    fleet.trawl("pause")
    fleet.start_all(fetcher_args=["--connections", 2])
    fleet.push(*(site.url(f"/{n}", host) for host in site.hosts for n in range(30)))
    eventually(lambda: fleet.status()["waiting"] == 240)
    fleet.trawl("resume")
    fleet.wait()
    assert most_at_once(site.requests) <= 2
    assert {request.host for request in site.got()[:80]} == set(site.hosts)


def test_finished_never_shows_while_a_link_or_hop_is_between_shards(fleet, serve):
    hosts, length = apart(12), 150

    def onward(request):
        n = int(request.target[1:]) + 1 if request.target[1:].isdigit() else length
        following = site.url(f"/{n}", hosts[n % 12])
        return page() if n >= length else redirect(following) if n % 3 else page("", following)

    site = serve({"*": onward}, hosts)
    fleet.config(scope="any")
    fleet.start_all()
    fleet.push(site.url("/0"))
    while fleet.status()["state"] != "finished":
        pass
    assert len(fleet.records()) == length


def test_a_page_is_not_finished_before_the_other_shard_has_its_link(fleet, serve):
    fleet.config(scope="any")
    fetcher, parser, _ = fleet.start_all()
    prefixes, cluster = fleet.prefixes(), fleet.server
    hub = cluster.owner("trawl:fetch")
    near, far = (next(h for h in apart(12) if (cluster.owner(prefixes[shard_of(h)]) is hub) == same)
                 for same in (True, False))
    site = serve({"/next": page("Next")}, [near, far])
    site.pages["/"] = gate = Gate(page("", site.url("/next", far)))
    fleet.push(site.url())
    eventually(site.got)
    other = cluster.owner(prefixes[shard_of(far)])
    other.client.execute_command("CLIENT", "PAUSE", 2000, "WRITE")
    gate.open()
    eventually(lambda: hub.client.hget(prefixes[shard_of(near)] + "counts", "parsing") == "1"
               and hub.client.llen(prefixes[shard_of(near)] + "parse") == 0)
    parser.kill()
    assert hub.client.hget(prefixes[shard_of(near)] + "counts", "parsing") == "1"
    fleet.config(worker_timeout="2s")
    fleet.start("parser")
    fleet.wait()
    assert [record["title"] for record in fleet.records()][-1] == "Next"


def test_pushes_results_and_replies_cross_slots_once_though_daemons_die(fleet, serve):
    site = serve({"*": page()}, apart(12))
    fleet.config(results_list="app:results", worker_timeout="2s")
    roles = ["fetcher", "parser", "updater"]
    daemons = dict(zip(roles, fleet.start_all()))
    keys = ["trawl:reply:a", "trawl:reply:{b}c", "trawl:reply:}{}"]
    for wave in range(9):
        fleet.push(*({"url": site.url("/", site.hosts[n % 12]), "id": n, "reply_to": keys[n % 3]}
                     for n in range(wave * 100, wave * 100 + 100)))
        time.sleep(0.01 * wave)
        daemons[roles[wave % 3]].kill()
        daemons[roles[wave % 3]] = fleet.start(roles[wave % 3])
    fleet.wait()
    assert sorted(record["id"] for record in fleet.results("app:results")) == list(range(900))
    for n, key in enumerate(keys):
        assert sorted(record["id"] for record in fleet.results(key)) == list(range(n, 900, 3))
        assert fleet.redis.pttl(key) > 0
    assert fleet.count("admitted") == 900


def test_a_job_fails_over_and_redirects_to_other_shards_and_is_answered_once(fleet, serve):
    first, second, third = apart(3)
    site = serve({"/end": page("End")}, [second, third])
    site.pages["/"] = redirect(site.url("/end", third), 307)
    fleet.start_all()
    reply = fleet.ask({"url": site.url(), "method": "POST", "body": "x",
                       "hosts": [f"{first}:{free_port()}", f"{second}:{site.port}"]})
    assert (reply["title"], reply["method"]) == ("End", "POST")
    fleet.wait()
    assert site.targets() == ["/", "/end"] and fleet.results("trawl:reply:test") == []
    assert fleet.count("admitted") == 2


def test_one_login_serves_the_hosts_of_every_shard(fleet, serve, running, tmp_path):
    portal, landing, *hosts = apart(8, "h{}.example.org")
    site = serve({"*": lambda request: page(request.header("Cookie") or "none")})
    site.pages["/login"] = redirect(site.url("/landed", landing),
                                    **{"Set-Cookie": "s=1; Domain=example.org"})
    dns = running(Dns({"*": ["127.0.0.1"]}))
    fleet.config(login=json.dumps({"url": site.url("/login", portal), "form": {"a": "b"}}))
    fleet.start_all(fetchers=2, fetcher_args=["--dns-server", dns.address])
    fleet.run(*(site.url("/", host) for host in hosts))
    fleet.trawl("recrawl")
    fleet.wait()
    assert site.targets() == (["/login", "/landed"] + ["/"] * 6) * 2
    assert {request.header("Cookie") for request in site.got()[1:]} == {"s=1"}


def alter_state(fleet, prefix, lua):
    fleet.server.owner(prefix).client.eval(
        "local shard = cmsgpack.unpack(redis.call('GET', KEYS[1]))"
        f" {lua} redis.call('SET', KEYS[1], cmsgpack.pack(shard))", 1, prefix + "_shard")


def test_a_login_that_has_to_wait_long_is_still_sent_once(fleet, serve):
    site = serve({"*": page()}, apart(2))
    fleet.config(login=json.dumps({"url": site.url("/login"), "form": {"a": "b"}}))
    fleet.trawl("pause", site.hosts[0])
    fleet.start_all()
    fleet.push(site.url("/", site.hosts[1]))
    eventually(lambda: fleet.status()["waiting"] == 2)
    hub, *shards = fleet.prefixes()
    alter_state(fleet, hub, "shard.login.began = 0")
    alter_state(fleet, shards[0], "shard.resent_at, shard.relayed_at = 0, 0")
    eventually(lambda: fleet.server.owner(hub).client.eval(
        "local login = cmsgpack.unpack(redis.call('GET', KEYS[1])).login "
        "return login.began > 0 and login.undrained == 0", 1, hub + "_shard"))
    fleet.trawl("resume", site.hosts[0])
    fleet.wait()
    assert site.targets() == ["/login", "/"]


def test_a_hop_that_is_offered_again_is_not_sent_again(fleet, serve):
    fleet.start_all()
    prefixes, cluster = fleet.prefixes(), fleet.server
    hub = cluster.owner("trawl:fetch")
    near, far = (next(h for h in apart(12) if (cluster.owner(prefixes[shard_of(h)]) is hub) == same)
                 for same in (True, False))
    site, own = serve({"/pay": page()}, [near, far]), prefixes[shard_of(near)]
    site.pages["/"] = gate = Gate(redirect(site.url("/pay", far), 307))
    fleet.push({"url": site.url(), "method": "POST", "reply_to": "trawl:reply:test"})
    eventually(site.got)
    other = cluster.owner(prefixes[shard_of(far)]).client
    other.execute_command("CLIENT", "PAUSE", 2000, "WRITE")
    gate.open()
    eventually(lambda: hub.client.hlen(own + "_hops"))
    alter_state(fleet, own, f"""
        local hop = cmsgpack.unpack(redis.call('HVALS', '{own}_hops')[1])
        local number = shard.last_number + 1
        shard.last_number, shard.outbox_sizes.shards = number, shard.outbox_sizes.shards + 1
        shard.last_required.shards = number
        redis.call('RPUSH', '{own}_outbox:shards',
          cmsgpack.pack(number, {shard_of(far)}, cmsgpack.pack('hop', hop)))""")
    other.execute_command("CLIENT", "UNPAUSE")
    fleet.wait()
    assert site.targets() == ["/", "/pay"] and len(fleet.results("trawl:reply:test")) == 1


def test_a_full_results_list_holds_up_the_inbox_and_keeps_its_results(fleet, serve):
    site = serve({"*": page()}, apart(12))
    urls = [site.url("/", host) for host in site.hosts]
    fleet.config(results_list="app:results", max_results=20)
    fleet.start_all()
    fleet.run(*urls)
    fleet.push(*urls * 3000)
    eventually(lambda: fleet.status()["bottleneck"]["kind"] == "results_full")
    assert fleet.redis.llen("trawl:fetch") > 10000 and fleet.redis.llen("app:results") == 20
    fleet.config(results_list="app:other", max_results=100000)
    fleet.wait()
    assert fleet.redis.llen("app:results") + fleet.redis.llen("app:other") == 36012
    assert fleet.redis.pttl("app:results") == -1


def test_a_migrating_shard_holds_up_no_push_for_another(fleet, serve):
    site = serve({"*": page()}, apart(2))
    fleet.start_all()

    def push_meanwhile():
        if not site.got():
            fleet.push(site.url("/moving"), site.url("/other", site.hosts[1]))
            assert eventually(site.targets) == ["/other"]

    fleet.server.migrate(fleet.prefixes()[shard_of(site.hosts[0])], push_meanwhile)
    fleet.wait()
    assert site.targets() == ["/other", "/moving"]


def test_a_round_covers_every_shard(fleet, running):
    web = running(Web(hosts=30))
    web.begin(fleet, delay=0)
    fleet.wait()
    web.site.pages["/p/2"] = answer("<title>New</title>")
    fleet.trawl("recrawl")
    fleet.wait()
    assert {record["round"] for record in fleet.records()} == {2}
    assert sum(title == "New" for _, title in outcomes(fleet).values()) == 30
    assert fleet.status()["round"] == {"number": 2, "done": 210, "known": 210}


def test_settings_reach_every_shard_with_no_daemon_running(fleet, serve):
    site = serve({"*": page()}, apart(12))
    fleet.config(delay="1h", robots="ignore")
    daemons = fleet.start_all()
    fleet.push(*(site.url(f"/{n}", host) for host in site.hosts for n in range(2)))
    eventually(lambda: fleet.status()["done"] == 12)
    for daemon in daemons:
        daemon.send(signal.SIGTERM)
    assert [daemon.process.wait() for daemon in daemons] == [0, 0, 0]
    fleet.config(delay=0, agent="later/1")
    fleet.start_all()
    fleet.wait()
    assert [request.header("User-Agent") for request in site.got()[12:]] == ["later/1"] * 12
