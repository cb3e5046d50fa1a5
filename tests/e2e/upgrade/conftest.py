import pytest

from fleet import Fleet
from scenarios.release import FIXTURES, Shops, restore_keys, unpack
from topologies import Cluster


@pytest.fixture(params=sorted(path.name for path in FIXTURES.iterdir()))
def release(request):
    return request.param


@pytest.fixture
def open_fixture(release, tmp_path, running):
    """Unpacks a fixture into the test's folder, and returns the shops that it crawled."""

    def open_one(name):
        unpack(release, name, tmp_path)
        return running(Shops(name))

    return open_one


@pytest.fixture
def killed_fleet(release, tmp_path):
    """Returns a Fleet with the Redis and the store of the fixture "fleet" or "cluster"."""
    fleets = []

    def restore(name):
        unpack(release, name, tmp_path)
        fleets.append(Fleet(tmp_path, server=Cluster(tmp_path) if name == "cluster" else None))
        restore_keys(fleets[-1].redis, tmp_path / "keys.jsonl")
        return fleets[-1]

    yield restore
    for fleet in fleets:
        fleet.close()
