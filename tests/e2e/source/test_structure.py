"""The rules of CONTRIBUTING.md on layers and folders, which the compiler cannot check."""

import graphlib
import re
from collections import defaultdict

from fleet import ROOT

MOST_MODULES = 20
USES = {
    "common/core": [],
    "common/io": ["common/core"],
    "common/redis": ["common/io"],
    "common/queue": ["common/redis"],
    "common/store": ["common/core"],
    "common/export": ["common/store", "common/io"],
    "fetcher": ["common/queue"],
    "parser": ["common/queue"],
    "updater": ["common/queue", "common/store"],
    "renderer": ["common/queue"],
    "cli": ["fetcher", "parser", "updater", "renderer", "common/export"],
}
SOURCES = {str(path.relative_to(ROOT)): path.read_text()
           for layer in USES for path in sorted((ROOT / layer).rglob("*.[ch]"))}


def layer_of(name):
    return next(layer for layer in USES if name.startswith(layer + "/"))


def reach(layer):
    return {layer}.union(*map(reach, USES[layer]))


def includes(name):
    return [found for found in re.findall(r'#include "(.+)"', SOURCES[name]) if found in SOURCES]


def test_includes_run_down_the_layers():
    assert [(name, header) for name in SOURCES for header in includes(name)
            if layer_of(header) not in reach(layer_of(name))] == []


def test_no_modules_include_each_other():
    graph = defaultdict(set)
    for name in SOURCES:
        graph[name[:-2]] |= {header[:-2] for header in includes(name)} - {name[:-2]}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph)


def test_only_the_redis_layers_know_replies_and_scripts():
    assert [name for name, text in SOURCES.items()
            if re.search(r"\b(redisReply|SCRIPT_\w+)\b", text)
            and layer_of(name) not in ("common/redis", "common/queue")] == []


def test_only_the_clusters_own_scripts_know_of_shards():
    names = [str(path.relative_to(ROOT)) for path in ROOT.glob("common/queue/lua/*/*/*.lua")
             if path.parent.name not in ("cluster", "migration") and path.name != "keys.lua"
             and re.search(r"\b(outbox|shard)[.\"]", re.sub("--.*", "", path.read_text()))]
    assert names == []


def test_no_folder_is_crowded():
    modules = defaultdict(set)
    for path in [ROOT / name for name in SOURCES] + list(ROOT.glob("common/queue/lua/**/*.lua")):
        modules[path.parent].add(path.stem)
    assert [folder for folder, names in modules.items() if len(names) > MOST_MODULES] == []


def test_the_architecture_page_names_every_folder_of_the_source():
    page = (ROOT / "docs/architecture.md").read_text()
    folders = {name.rpartition("/")[0] for name in SOURCES}
    assert [folder for folder in sorted(folders) if f"`{folder}/`" not in page] == []
