"""Real programs from Debian, filled with known content and served through a Site.

Each is like a site of traps.py, and has `stop()`. `flags` are those that it demands of a crawl.
"""

import http.client
import os
import random
import shutil
import subprocess
from urllib.parse import parse_qsl, unquote, urlsplit

from fleet import eventually
from scenarios.traps import words
from sites import answer, free_port

ARTICLES = 31
PASSED_ON = {"location", "x-robots-tag", "set-cookie"}


def run(*command, **options):
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE, **options).stdout


def reply(status, headers, body):
    headers = [(name.lower(), value) for name, value in headers]
    return answer(body, status, [pair for pair in headers if pair[0] in PASSED_ON],
                  dict(headers).get("content-type"))


def titles():
    return [words(n, 1).title() for n in range(ARTICLES - 1)]


def article(number, revision):
    """A wiki's text with two sections, and with links to others that lead to them all."""
    others = [titles()[(number * 2 + step) % (ARTICLES - 1)] for step in (0, 1, 9)]
    return (f"{words(number, 60)}\n\n== {words((number, 1), 2)} ==\n"
            f"{words((number, revision), 50)}\n\n== {words((number, 2), 2)} ==\n" +
            " ".join(f"[[{title}]]" for title in others))


class Server:
    """A program that listens on a port of its own."""

    flags = []

    def start(self, root, env=()):
        self.port = free_port()
        self.process = subprocess.Popen(self.command(root), env={**os.environ, **dict(env)},
                                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        eventually(self.is_up)

    def is_up(self):
        try:
            return self.get("/nothing.txt", {})
        except OSError:
            return False

    def get(self, target, headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request("GET", target, headers=headers)
        got = connection.getresponse()
        return reply(got.status, got.getheaders(), got.read())

    def __call__(self, request):
        if request.target == "/robots.txt":
            return None
        return self.get(request.target, {name: request.header(name) for name in ("Host", "Cookie")
                                         if request.header(name)})

    def stop(self):
        self.process.kill()
        self.process.wait()


class Php(Server):
    def command(self, root):
        return ["php", "-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{self.port}", "-t", root]


class MediaWiki(Php):
    HOME = "/usr/share/mediawiki"
    seed = "/index.php/Main_Page"

    def __init__(self, folder):
        env = {**os.environ, "MW_CONFIG_FILE": str(folder / "LocalSettings.php")}
        run("php", f"{self.HOME}/maintenance/install.php", "--dbtype=sqlite", f"--dbpath={folder}",
            f"--confpath={folder}", "--scriptpath=", "--pass=a-long-test-password", "Wiki", "Admin",
            env=env)
        with open(folder / "LocalSettings.php", "a") as settings:
            settings.write(f"$wgServer = WebRequest::detectServer(); $wgPingback = false;\n"
                           f"$wgUsePathInfo = true; $wgCacheDirectory = '{folder}/cache';\n")
        for revision in range(3):
            pages = folder / f"revision-{revision}"
            pages.mkdir()
            for number, title in enumerate(titles() + ["Main_Page"]):
                (pages / title).write_text(article(number, revision))
            run("php", f"{self.HOME}/maintenance/importTextFiles.php", "--overwrite", "--rc",
                *pages.iterdir(), env=env)
        self.real = set(titles() + ["Main_Page"])
        self.start(self.HOME, env)

    def name_of(self, target):
        parts = urlsplit(target)
        query = dict(parse_qsl(parts.query))
        title = query.pop("title", None) or unquote(parts.path).removeprefix("/index.php/")
        return None if query else title


class DokuWiki(Php):
    seed = "/doku.php?id=start"

    def __init__(self, folder):
        root = folder / "dokuwiki"
        shutil.copytree("/usr/share/dokuwiki", root, ignore_dangling_symlinks=True)
        shutil.copytree("/etc/dokuwiki", root / "conf", dirs_exist_ok=True,
                        ignore_dangling_symlinks=True)
        (root / "inc/preload.php").unlink()
        for name in ("pages attic media media_attic media_meta meta cache index locks tmp log"
                     ).split():
            (folder / "data" / name).mkdir(parents=True)
        (root / "conf/local.php").write_text(
            f"<?php $conf['savedir'] = '{folder}/data'; $conf['updatecheck'] = 0;"
            "$conf['useacl'] = 0; $conf['indexdelay'] = 0;")
        self.real = {title.lower() for title in titles()} | {"start"}
        for number, title in enumerate(titles() + ["start"]):
            (folder / "data/pages" / f"{title.lower()}.txt").write_text(article(number, 0))
        self.start(root)

    def name_of(self, target):
        query = parse_qsl(urlsplit(target).query)
        return query[0][1] if [name for name, _ in query] == ["id"] else None


class GitBrowser:
    """A repository of 126 commits, each of which changes one or two of about thirty files."""

    flags = ["--nofollow", "ignore"]

    def make_repository(self, folder):
        work, chance = folder / "repo", random.Random(1)
        names = [f"{where}{words(n, 1)}.c" for n, where in
                 enumerate(["", "src/", "src/lib/", "docs/", "tests/"] * 6)]
        git = ["git", "-C", work, "-c", "user.name=Tester", "-c", "user.email=tester@example.org"]
        run("git", "init", "--quiet", "--initial-branch=master", work)
        for number in range(126):
            for name in {names[number % len(names)], chance.choice(names[:number + 1])}:
                (work / name).parent.mkdir(parents=True, exist_ok=True)
                with open(work / name, "a") as file:
                    file.write("".join(words((number, name, n), 6) + "\n" for n in range(4)))
            run(*git, "add", ".")
            run(*git, "commit", "--quiet", "-m", words(("commit", number), 5))
            if number % 40 == 39:
                run(*git, "tag", f"v{number // 40}")
        self.commits = run(*git, "rev-list", "HEAD").split()
        self.real = set(self.commits) | set(names)

    def __call__(self, request):
        if request.target == "/robots.txt":
            return None
        parts = urlsplit(request.target)
        output = subprocess.run([self.PROGRAM], capture_output=True, env={
            "PATH": "/usr/bin:/bin", "GATEWAY_INTERFACE": "CGI/1.1", "REQUEST_METHOD": "GET",
            "SCRIPT_NAME": "", "PATH_INFO": unquote(parts.path), "QUERY_STRING": parts.query,
            "REQUEST_URI": request.target, "HTTP_HOST": request.header("Host"), **self.env}).stdout
        head, _, body = output.replace(b"\r\n\r\n", b"\n\n", 1).partition(b"\n\n")
        headers = [line.split(": ", 1) for line in head.decode().splitlines()]
        return reply(int(dict(headers).get("Status", "200")[:3]), headers, body)

    def stop(self):
        pass


class Cgit(GitBrowser):
    PROGRAM = "/usr/lib/cgit/cgit.cgi"
    seed = "/"

    def __init__(self, folder):
        self.make_repository(folder)
        (folder / "cgitrc").write_text(
            f"virtual-root=/\nrepo.url=repo\nrepo.path={folder}/repo/.git\n")
        self.env = {"CGIT_CONFIG": str(folder / "cgitrc")}

    def name_of(self, target):
        parts = urlsplit(target)
        query = dict(parse_qsl(parts.query))
        if parts.path == "/repo/commit/":
            return query.get("id")
        is_newest = query.get("id", self.commits[0]) == self.commits[0] and "h" not in query
        return parts.path.removeprefix("/repo/tree/") if is_newest else None


class Gitweb(GitBrowser):
    PROGRAM = "/usr/share/gitweb/gitweb.cgi"
    seed = "/"

    def __init__(self, folder):
        self.make_repository(folder)
        (folder / "gitweb.conf").write_text(f"$projectroot = '{folder}'; 1;\n")
        self.env = {"GITWEB_CONFIG": str(folder / "gitweb.conf")}
        self.newest_blobs = run("git", "-C", folder / "repo", "ls-tree", "-r", "--object-only",
                                "HEAD").split()

    def name_of(self, target):
        """A file's page has several URLs: by the newest commit, or by the digest of its text."""
        query = dict(parse_qsl(urlsplit(target).query.replace(";", "&")))
        if query.get("a") == "commit":
            return query.get("h")
        is_newest = (query["h"] in self.newest_blobs if "h" in query
                     else query.get("hb") in ("HEAD", "refs/heads/master", self.commits[0]))
        return query.get("f") if query.get("a") == "blob" and is_newest else None


class Hgweb(Server, GitBrowser):
    """Mercurial's browser, over the same history."""

    flags = GitBrowser.flags
    seed = "/"

    def __init__(self, folder):
        self.make_repository(folder)
        run("hg", "--config", "extensions.convert=", "convert", "--quiet", folder / "repo",
            folder / "hg")
        files = self.real - set(self.commits)
        self.commits = run("hg", "log", "-R", folder / "hg", "-T", "{node|short}\n").split()
        self.real = files | set(self.commits)
        self.start(folder / "hg")

    def command(self, root):
        return ["hg", "serve", "-R", root, "--address", "127.0.0.1", "--port", str(self.port)]

    def name_of(self, target):
        view, revision, file = (urlsplit(target).path[1:].split("/", 2) + ["", ""])[:3]
        if view == "rev":
            return self.commits[0] if revision == "tip" else revision[:12]
        return file if view == "file" and revision in ("tip", self.commits[0]) else None


class Fossil(Server, GitBrowser):
    """Fossil's own site, over the same history. No rule is to be tuned on it."""

    flags = GitBrowser.flags
    seed = "/timeline"

    def __init__(self, folder):
        self.make_repository(folder)
        files, root = self.real - set(self.commits), folder / "repo.fossil"
        env = {"HOME": str(folder), "USER": "tester"}

        def fossil(*words, **options):
            return run("fossil", *words, env={**os.environ, **env}, **options)

        fossil("import", "--git", root, input=run("git", "-C", folder / "repo", "fast-export",
                                                  "--all"))
        fossil("user", "capabilities", "nobody", "ghjorz", "-R", root)  # With "h" it shows links.
        self.commits = fossil("timeline", "-t", "ci", "-n", "0", "-F", "%H", "-R", root).split()[
            :len(self.commits)]
        self.newest = {digest: name for _, name, digest, *_ in (
            line.split() for line in fossil("artifact", self.commits[0], "-R", root).splitlines()
            if line.startswith("F "))}
        self.real = files | set(self.commits)
        self.start(root, env)

    def command(self, root):
        return ["fossil", "server", root, "--localhost", "--nojail", "--port", str(self.port)]

    def name_of(self, target):
        """Links shorten a digest, which may be a commit's or a file's."""
        parts = urlsplit(target)
        view, _, name = unquote(parts.path)[1:].partition("/")
        query = dict(parse_qsl(parts.query))
        name = name or query.get("name", "-")
        if view in ("info", "ci", "vinfo", "artifact"):
            return next((self.newest.get(digest, digest) for digest in [*self.commits, *self.newest]
                         if digest.startswith(name)), None)
        commit = query.get("ci", "tip")
        is_newest = commit in ("tip", "trunk", "master") or self.commits[0].startswith(commit)
        return name if view == "file" and is_newest else None
