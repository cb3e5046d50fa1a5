"""What deploy/ ships: the quick start, the installed tree, the .deb, and the files for a fleet."""

import csv
import fcntl
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import redis
import yaml

from fleet import BUILD, PATIENCE, ROOT, eventually, json_lines
from guides import GUIDES, follow
from servers import accepts
from sites import Gate, free_port, page, tree

pytestmark = pytest.mark.slow

DEPLOY = ROOT / "deploy"
DAEMONS = ["trawl-fetcher", "trawl-parser", "trawl-updater", "trawl-renderer"]
# .ci/run makes an optimised build there. Without it the sanitized one is packaged.
SHIPPED = BUILD / "release" if (BUILD / "release").exists() else BUILD
QUICKSTART_ENV = {**os.environ, "TRAWL_BUILD_DIR": str(SHIPPED)}


def run(*command, code=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True,
                          timeout=10 * PATIENCE, **options)
    assert code in (None, done.returncode), f"exit {done.returncode}: {done.stdout}{done.stderr}"
    return done


@pytest.fixture
def build():
    """The build to ship, up to date. CMake must not run twice at once in one folder."""
    with open(SHIPPED / "deploy.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run("cmake", "--build", SHIPPED)
        yield SHIPPED


@pytest.fixture
def prefix(build, tmp_path):
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    return tmp_path / "prefix"


def quickstart(*args, **options):
    return run(DEPLOY / "quickstart", *args, env=QUICKSTART_ENV, **options)


def demo_port(log):
    return int(re.search(r"trawl crawl http://127\.0\.0\.1:(\d+)/", log)[1])


def test_quickstart_without_a_url_crawls_the_bundled_shop_and_stops_its_server(build):
    done = quickstart()
    with open("demo.csv", encoding="utf-8-sig") as table:
        rows = {row["name"]: row for row in csv.DictReader(table)}
    port = demo_port(done.stderr)
    assert [row["status"] for row in rows.values()] == ["200"] * 12
    assert rows["Enamel mug"]["price"] == "€9.50"
    assert rows["Enamel mug"]["image"] == f"http://127.0.0.1:{port}/images/enamel-mug.svg"
    assert Path("demo.trawl/pages.db").exists()
    eventually(lambda: not accepts("127.0.0.1", port))


def test_quickstart_gives_flags_to_the_demo_and_keeps_stdout_for_data(build):
    done = quickstart("--max-pages", "2", "--delay=0", "--field", "heading=h1", "-o", "-")
    records = json_lines(done.stdout)
    assert [list(record["fields"]) for record in records] == [["heading"], ["heading"]]
    assert not Path("demo.csv").exists()


def test_killing_quickstart_leaves_no_server_behind(build):
    with subprocess.Popen([DEPLOY / "quickstart", "--delay", "1h"], env=QUICKSTART_ENV, text=True,
                          stderr=subprocess.PIPE) as process:
        port = demo_port(next(line for line in process.stderr if line.startswith("Serving")))
        assert accepts("127.0.0.1", port)
        process.kill()
    eventually(lambda: not accepts("127.0.0.1", port))


def test_quickstart_crawls_a_url_that_follows_flags_into_the_callers_folder(build, serve):
    site = serve({"/": page("Home")})
    done = quickstart("--delay", "0", "--fresh", site.url(), "-o", "-")
    assert [record["title"] for record in json_lines(done.stdout)] == ["Home"]
    assert os.listdir() == ["127.0.0.1.trawl"]
    assert "--max-depth" in quickstart(site.url(), "--max-dept", "1", code=2).stderr


def test_a_group_of_packages_that_does_not_exist_is_named():
    assert "no group 'biuld'" in run(DEPLOY / "install-packages", "biuld", code=2).stderr


def check_crawl(prefix, serve):
    """The installed trawl crawls, and the daemons that it starts are its neighbours."""
    gate = Gate(page("Home", "/p/0"))
    site = serve({"/": gate, "*": tree(20)})
    with subprocess.Popen([prefix / "bin/trawl", "crawl", site.url(), "--delay", "0", "-o", "-"],
                          env={"PATH": os.defpath}, stdout=subprocess.PIPE, text=True) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        wanted = {(prefix / "bin" / name).resolve() for name in DAEMONS[:3]}
        try:
            eventually(lambda: site.requests and wanted <= {
                Path(f"/proc/{pid}/exe").resolve() for pid in children.read_text().split()})
        finally:
            gate.opened.set()
        records = json_lines(process.communicate(timeout=PATIENCE)[0])
    assert process.returncode == 0
    assert {record["title"] for record in records} == {"Home", *(f"Page {n}" for n in range(20))}


def check_man_pages(prefix):
    """Each program and command has a page that holds every word of its --help-all."""
    listing = run(prefix / "bin/trawl", "--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = [["trawl", line.split()[0]] for line in listing.splitlines()]
    assert ["trawl", "crawl"] in commands
    for program, *command in [["trawl"], *([name] for name in DAEMONS), *commands]:
        shown = run("man", "--warnings", "-M", prefix / "share/man", "-".join([program, *command]),
                    env={"PATH": os.defpath, "LC_ALL": "C.UTF-8", "MANWIDTH": "200"})
        words = run(prefix / "bin" / program, *command, "--help-all").stdout.split()
        assert shown.stderr == ""
        assert {word for word in words if not word.endswith(":")} <= set(shown.stdout.split())


def complete(prefix, program, *words):
    """What bash offers for the last of `words`."""
    line = [str(prefix / "bin" / program), *words]
    return run("bash", "-c", f"""
        source {shlex.quote(str(prefix))}/share/bash-completion/completions/{program}
        COMP_WORDS=({shlex.join(line)}) COMP_CWORD={len(words)}
        complete -p {program} >&2 && _trawl {shlex.join([line[0], line[-1], line[-2]])}
        echo "${{COMPREPLY[*]}}" """).stdout.split()


def check_completion(prefix):
    assert complete(prefix, "trawl", "cra") == ["crawl"]
    assert complete(prefix, "trawl", "crawl", "--max-dep") == ["--max-depth"]
    assert complete(prefix, "trawl", "crawl", "--worker-t") == ["--worker-timeout"]
    assert complete(prefix, "trawl", "crawl", "--fresh", "--outp") == ["--output"]
    assert complete(prefix, "trawl", "crawl", "--politeness-key", "") == ["host", "domain"]
    assert complete(prefix, "trawl", "crawl", "-o", "") == []  # which leaves it to file names
    assert complete(prefix, "trawl", "config", "max-dep") == ["max-depth="]
    assert complete(prefix, "trawl", "config", "robots", "=", "i") == ["ignore"]
    assert complete(prefix, "trawl-updater", "--sto") == ["--store"]


def test_an_installed_tree_crawls_with_nothing_from_the_checkout(prefix, serve):
    check_crawl(prefix, serve)


@pytest.fixture
def package(build, tmp_path):
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path / "package")
    [path] = (tmp_path / "package").glob("trawl_*.deb")
    return path


@pytest.fixture
def installed_package(package, tmp_path):
    """Its /usr. Without root, or where someone's own Trawl is installed, it is only extracted."""
    if os.geteuid() != 0 or run("dpkg", "--status", "trawl", code=None).returncode == 0:
        run("dpkg", "--extract", package, tmp_path / "root")
        yield tmp_path / "root/usr"
        return
    try:
        # Minimal images tell dpkg to leave man pages out.
        run("dpkg", "--path-include=/usr/share/*", "--install", package)
        yield Path("/usr")
    finally:
        run("dpkg", "--purge", "trawl")
    assert not Path("/usr/bin/trawl").exists() and not Path("/usr/share/trawl").exists()


def test_the_package_installs_crawls_explains_itself_and_goes(package, installed_package, serve,
                                                              tmp_path, monkeypatch):
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    for name in ("redis-server", "ca-certificates", "libcurl4", "libhiredis", "libunistring"):
        assert name in depends
    assert "-dev" not in depends
    check_crawl(installed_package, serve)
    check_man_pages(installed_package)
    check_completion(installed_package)
    for guide in GUIDES:
        (tmp_path / guide).mkdir()
        monkeypatch.chdir(tmp_path / guide)
        assert follow(guide, installed_package / "bin", installed_package / "share/doc/trawl/docs",
                      installed_package / "share/trawl")


@pytest.mark.parametrize("daemon", DAEMONS)
def test_systemd_accepts_the_unit_and_rates_it_well_confined(prefix, tmp_path, daemon):
    # systemd looks for a bare command only in the system's own folders.
    text = (prefix / f"lib/systemd/system/{daemon}@.service").read_text()
    unit = tmp_path / f"{daemon}@1.service"
    unit.write_text(text.replace("ExecStart=", f"ExecStart={prefix}/bin/"))
    verified = run("systemd-analyze", "verify", unit,
                   env={**os.environ, "MANPATH": str(prefix / "share/man")})
    assert daemon not in verified.stdout + verified.stderr
    most = 22 if daemon == "trawl-renderer" else 20  # A browser's sandbox needs namespaces.
    run("systemd-analyze", "security", "--offline=true", f"--threshold={most}", unit)


def test_each_variable_of_the_environment_file_is_a_flag_of_a_daemon():
    helps = "".join(run(BUILD / "bin" / name, "--help").stdout for name in DAEMONS)
    names = re.findall(r"^#TRAWL_(\w+)=", (DEPLOY / "trawl.env").read_text(), re.MULTILINE)
    assert names
    assert [name for name in names if f"--{name.lower().replace('_', '-')} " not in helps] == []


def test_the_compose_file_scales_each_daemon_and_wants_a_password():
    command = [shutil.which("docker-compose"), "--file", DEPLOY / "compose.yaml", "--profile",
               "render", "config"]
    assert "FLEET_PASSWORD" in run(*command, env={"PATH": os.defpath}, code=1).stderr
    shown = run(*command, env={"PATH": os.defpath, "FLEET_PASSWORD": "secret", "FETCHERS": "3",
                               "PARSERS": "4", "UPDATERS": "5", "RENDERERS": "6"})
    services = yaml.safe_load(shown.stdout)["services"]
    for name, replicas in zip(DAEMONS, (3, 4, 5, 6)):
        service = services[name.removeprefix("trawl-")]
        assert (service["command"], service["deploy"]["replicas"]) == ([name], replicas)
        assert Path(service["build"]["context"], service["build"]["dockerfile"]).is_file()
    for name in ("fetcher", "parser", "updater"):
        assert "/data" in str(services[name]["volumes"])
    assert services["fetcher"]["environment"]["TRAWL_FILES"].startswith("/data/")
    assert not any("ports" in service for service in services.values())


def test_a_redis_on_the_shipped_configuration_evicts_nothing_and_survives_a_kill(tmp_path):
    port = free_port()
    client = redis.Redis("127.0.0.1", port, decode_responses=True)

    def answers():
        try:
            return client.ping()
        except redis.ConnectionError:
            return False

    for length in (1, 2):
        with subprocess.Popen(["redis-server", DEPLOY / "redis.conf", "--port", str(port),
                               "--dir", tmp_path]) as server:
            try:
                eventually(answers)
                assert client.config_get("maxmemory-policy") == {"maxmemory-policy": "noeviction"}
                assert client.rpush("trawl:fetch", "http://127.0.0.1/") == length
            finally:
                server.kill()
