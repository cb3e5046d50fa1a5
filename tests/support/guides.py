"""Follows a page of the manual as its reader would, in one shell, on loopback.

Each `sh` block is run, and must print each line of the `text` block after it.
"""

import os
import re
import signal
import subprocess
from pathlib import Path

from fleet import PATIENCE, eventually
from servers import accepts
from sites import free_port

GUIDES = ["tutorial.md", "shop.md", "corpus.md", "links.md", "archive.md", "rendering.md",
          "fleet.md"]
PORTS = r"\b(8000|6390)\b"
STARTS_A_SERVER = re.compile(r"^(?:python3 -m http\.server|redis-server .*--port) (\d+)", re.M)


def blocks_of(page):
    return re.findall(r"^```(sh|text)\n(.*?)^```", page.read_text(), re.M | re.S)


class Shell:
    def __init__(self, programs):
        self.process = subprocess.Popen(
            ["bash", "-euo", "pipefail"], stdin=subprocess.PIPE, text=True, start_new_session=True,
            env={**os.environ, "PATH": f"{programs}:{os.environ['PATH']}"})
        self.steps = 0

    def run(self, code):
        """Returns all that the commands printed."""
        self.steps += 1
        log, done = Path(f".step-{self.steps}.log"), Path(f".step-{self.steps}.done")
        print(f"{{\n{code}}} </dev/null >{log} 2>&1; : >{done}", file=self.process.stdin,
              flush=True)
        eventually(lambda: done.exists() or self.process.poll() is not None, 3 * PATIENCE)
        printed = log.read_text()
        assert done.exists(), f"{code}failed:\n{printed}"
        assert "Sanitizer" not in printed and "runtime error" not in printed, printed
        return printed

    def close(self):
        """Ends the shell and whatever it has left in the background."""
        try:
            os.killpg(self.process.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        self.process.communicate()


def follow(name, programs, manual, shared):
    """`shared` stands for /usr/share/trawl. Returns how many promised lines were seen."""
    blocks = blocks_of(manual / name)
    if "(tutorial.md#serve-the-demo-site)" in (manual / name).read_text():
        blocks.insert(0, blocks_of(manual / "tutorial.md")[0])
    ports = {"8000": str(free_port()), "6390": str(free_port())}
    shell, seen = Shell(programs), 0
    try:
        for language, written in blocks:
            text = re.sub(PORTS, lambda port: ports[port[0]], written)
            if language == "sh":
                printed = shell.run(text.replace("/usr/share/trawl", str(shared)))
                for port in STARTS_A_SERVER.findall(text):
                    eventually(lambda: accepts("127.0.0.1", int(port)))
                continue
            for line in text.splitlines():
                assert line in printed, f"{name} promises {line!r}, but got:\n{printed}"
                seen += 1
    finally:
        shell.close()
    return seen
