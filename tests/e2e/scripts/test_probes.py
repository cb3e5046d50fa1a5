"""When an origin that is down is probed, by a clock that the test sets."""

from scripts import Crawl, ending, words

WITNESS, UNREACHED = 2, 5
SITE = "10.0.0.1"


def play(crawl, away_ms):
    """The site goes away after its second page. Returns the times of the probes, of the first
    request for a job after them, and of the first job that fails unsent; each from the outage."""
    scripts, fetcher = crawl.scripts, crawl.join("fetch")
    crawl.add(SITE, 30)
    turn, answered, began, probes = crawl.turn(fetcher, room=1), 0, None, []
    while True:
        steps = []
        for lease in turn.leases:
            began = began or (scripts.now if answered == 2 else None)
            at = scripts.now - (began or scripts.now)
            is_up = not began or at >= away_ms
            if lease.cause or (began and is_up and lease.entry[0] == "j"):
                return probes, at, lease.cause
            if lease.entry[0] == "w":
                probes.append(at)
                steps += [words("answers", site=SITE, origin="h") if is_up else
                          words("failing", site=SITE, origin="h", cause="connect", for_good=True),
                          words("release") + ending(lease)]
            elif is_up:
                answered += 1
                steps.append(crawl.deliver(lease, sign=WITNESS))
            else:
                steps.append(words("requeue", site=SITE, entry=lease.entry, wait_ms=1000)
                             + ending(lease, sign=UNREACHED, strikes=3, first_byte_us=0))
        scripts.now += 1 if steps else max(turn.wait_ms, 1)
        turn = crawl.turn(fetcher, *steps, room=1)


def test_probes_slow_down_yet_find_a_return_within_a_quarter_of_the_outage(scripts):
    for away_ms in (20_000, 180_000, 2_400_000):
        crawl = Crawl(scripts, f"c{away_ms}", group=f"g{away_ms}", worker_timeout=10 ** 9)
        probes, resumed_at, cause = play(crawl, away_ms)
        assert not cause and away_ms <= resumed_at <= 1.25 * away_ms + 1000
        assert len(probes) <= 40 and probes[-1] - probes[-2] >= away_ms / 6


def test_jobs_fail_as_missing_when_max_outage_has_passed(scripts):
    _, failed_at, cause = play(Crawl(scripts, max_outage=60_000, worker_timeout=10 ** 9), 10 ** 9)
    assert cause == "down:connect" and 60_000 <= failed_at <= 62_000
