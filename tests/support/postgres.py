"""A private PostgreSQL server and PgBouncer: the system's own, in a temporary folder, on loopback
ports."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from fleet import eventually
from sites import free_port

PASSWORD = "test-password"


def find_programs():
    """The folder of the newest server installed, or None."""
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max((path.parent for path in found), key=lambda p: float(p.parent.name), default=None)


class Postgres:
    """Use it in a `with`. Inside, stop() and start() keep the data and the port."""

    def __init__(self):
        self.programs = find_programs()
        # The server refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="trawl-postgres-"))
        self.data = self.folder / "data"
        self.numbers = itertools.count(1)
        self.port = free_port()
        self.url = self._url_of("postgres")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        """Returns once the server accepts connections."""
        if not self.data.exists():
            self._create()
        self._run("pg_ctl", "start", "--wait", "-D", self.data, "-l", self.folder / "log")

    def stop(self):
        """Stops at once, as in a crash."""
        if (self.data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "-D", self.data, "--mode=immediate")

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{next(self.numbers)}"
        self.sql(f"CREATE DATABASE {name}")
        return self._url_of(name)

    def sql(self, statement, url=None):
        """The result's lines, with | between columns."""
        return self._run("psql", "-XAtq", "-c", statement, url or self.url).splitlines()

    def dump(self, url, *options):
        """Leaves out pg_dump's \\restrict lines, which differ each time and need a recent psql."""
        lines = self._run("pg_dump", "--no-owner", *options, url).splitlines(keepends=True)
        return "".join(line for line in lines
                       if not line.startswith(("\\restrict", "\\unrestrict")))

    def restore(self, dump, url):
        self._run("psql", "-Xq", "--set=ON_ERROR_STOP=1", url, input=dump)

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def _url_of(self, database):
        return f"postgresql://trawl:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def _create(self):
        password_file = self.folder / "password"
        password_file.write_text(PASSWORD)
        if self.user:
            shutil.chown(self.folder, self.user)
            shutil.chown(password_file, self.user)
        self._run("initdb", "-D", self.data, "--username=trawl", f"--pwfile={password_file}",
                  "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync")
        with open(self.data / "postgresql.conf", "a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\n"
                           "unix_socket_directories = ''\n")

    def _run(self, program, *arguments, input=None):
        done = subprocess.run([self.programs / program, *arguments], user=self.user, input=input,
                              cwd=self.folder, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, f"{program} failed: {done.stdout}{done.stderr}"
        return done.stdout


class PgBouncer:
    """Pools `size` connections to each database of `postgres` by transaction, and hands them out in
    turn. Use it in a `with`."""

    def __init__(self, postgres, size):
        self.postgres, self.port = postgres, free_port()
        self.config = postgres.folder / f"pgbouncer-{self.port}.ini"
        self.log = self.config.with_suffix(".log")
        users = postgres.folder / "users"
        users.write_text(f'"trawl" "{PASSWORD}"\n')
        self.config.write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {users}\npool_mode = transaction\n"
            f"default_pool_size = {size}\nserver_round_robin = 1\n"
            "ignore_startup_parameters = options\n")

    def __enter__(self):
        with open(self.log, "w") as log:
            self.process = subprocess.Popen(["/usr/sbin/pgbouncer", self.config], stderr=log,
                                            user=self.postgres.user)
        eventually(lambda: "process up" in self.log.read_text())
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def url_for(self, url):
        """The URL of the same database, through the pool."""
        return url.replace(f":{self.postgres.port}/", f":{self.port}/")
