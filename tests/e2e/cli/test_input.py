"""Seed files and crawl.yaml, as users save them."""

import gzip
import io
import json
import zipfile
from pathlib import Path

from fleet import trawl
from outcomes import by_target
from sites import answer, page

A, B = "http://a.test/1", "http://a.test/2"


def pushed(fleet, content, *flags, code=0):
    Path("seeds").write_bytes(content.encode() if isinstance(content, str) else content)
    fleet.redis.delete("trawl:fetch")
    done = fleet.trawl("push", "-i", "seeds", *flags, code=code)
    return [json.loads(job) if job[0] == "{" else job
            for job in fleet.redis.lrange("trawl:fetch", 0, -1)], done.stderr


def test_a_messy_file_queues_what_a_clean_one_does(fleet):
    assert pushed(fleet, f'\ufeff# mine\r\n\r\n  "{A}" \r\n{B};;\r\n')[0] == [A, B]
    for table in [f"url,sku\n{A},007\n", f'\ufeffPrices\r\n;\r\nSKU; Url \r\n"007";{A}\r\n;\r\n',
                  f"SKU,Page URL\n007,{A}\n",
                  f"URL\tSku\r{A}\t007", f'\ufeff{{"url": "{A}", "meta": {{"sku": "007"}}}}\r\n']:
        assert pushed(fleet, table)[0] == [{"url": A, "meta": {"sku": "007"}}]


def test_a_bad_line_is_named_and_stops_all_unless_it_is_skipped(fleet):
    content = f'{A}\n\nftp://a.test/\n{{"url": "{A}", "folow": true}}\n{B}\n'
    jobs, said = pushed(fleet, content, code=2)
    assert jobs == []
    assert all(part in said for part in ["line 3", "line 4", "folow", "--skip-invalid"])
    assert pushed(fleet, content, "--skip-invalid")[0] == [A, B]


def test_an_unreadable_file_gets_its_cause(fleet):
    for content, cause in [(A.encode("utf-16"), "UTF-16"), (f"link,image\n{A},{B}\n", "url"),
                           (f"{A},Lamp\n{B},\n", "no header"), ("https://" + A, "two schemes"),
                           (f'[{{"url": "{A}"}}]', "array"), ("# none\n", "no seeds")]:
        jobs, said = pushed(fleet, content, "--skip-invalid", code=2)
        assert jobs == [] and cause in said


def test_a_jobs_time_may_have_a_space_for_its_t(fleet):
    job = {"url": A, "not_before": "2027-01-02 03:00:00Z"}
    assert pushed(fleet, json.dumps(job))[0] == [job]


def test_a_gzipped_list_is_read_from_a_file_or_standard_input(fleet):
    packed = gzip.compress(f"{A}\n".encode()) + gzip.compress(f"{B}\n".encode())
    assert pushed(fleet, packed)[0] == [A, B]
    with open("seeds", "rb") as stdin:
        fleet.trawl("push", "-i", "-", stdin=stdin)
    assert fleet.redis.lrange("trawl:fetch", 0, -1) == [A, B, A, B]


def test_a_cut_or_damaged_gzip_file_queues_nothing(fleet):
    packed = gzip.compress("".join(f"{A}{n}\n" for n in range(20000)).encode())
    for content, cause in [(packed[:len(packed) // 2], "cut short"), (packed[:-1], "cut short"),
                           (packed[:5], "cut short"), (packed[:-8] + bytes(8), "damaged")]:
        jobs, said = pushed(fleet, content, "--skip-invalid", code=2)
        assert jobs == [] and cause in said


def test_a_table_in_another_character_set_is_read_with_the_flag_that_its_refusal_names(fleet):
    table = f"URL\tCaf\xe9\r\n{A}\xe9\t5 \u20ac\r\n"
    job = {"url": A + "%C3%A9", "meta": {"caf\xe9": "5 \u20ac"}}
    for name in ["windows-1252", "UTF-16", "UTF-16LE", "UTF-32"]:
        assert f"--encoding {name}" in pushed(fleet, table.encode(name), code=2)[1]
        assert pushed(fleet, table.encode(name), "--encoding", name)[0] == [job]
    packed = gzip.compress(table.encode("utf-16"))
    assert pushed(fleet, packed, "--encoding", "utf-16le")[0] == [job]


def test_a_file_that_is_not_in_the_named_character_set_is_refused(fleet):
    for content, name, cause in [(f"{A}\r\n{B}".encode() + b"\x81", "windows-1252", "line 2"),
                                 (A.encode("utf-16")[:-1], "UTF-16", "line 1"),
                                 (A.encode("utf-8-sig"), "windows-1252", "the file is UTF-8"),
                                 (A.encode("utf-16"), "latin1", "the file is UTF-16"),
                                 (A, "klingon", "iconv -l"), (A, "", "iconv -l")]:
        jobs, said = pushed(fleet, content, "--encoding", name, "--skip-invalid", code=2)
        assert jobs == [] and cause in said


def zipped(name, content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr(name, content)
    return archive.getvalue()


def test_a_workbook_is_called_one_and_the_message_says_how_to_save_the_sheet(fleet):
    for book in [zipped("xl/workbook.xml", "<workbook/>"),
                 zipped("mimetype", "application/vnd.oasis.opendocument.spreadsheet")]:
        for flags in [(), ("--encoding", "windows-1252")]:
            said = pushed(fleet, book, *flags, code=2)[1]
            assert "the file is a workbook" in said and "CSV UTF-8" in said
    assert ".xls workbook" in pushed(fleet, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", code=2)[1]
    assert "zip archive" in pushed(fleet, zipped("seeds.txt", A), code=2)[1]


def test_a_table_on_standard_input_is_crawled_with_its_columns_as_meta(crawl, serve):
    site = serve({"/": page("Lamp")})
    table = f'Name;URL\r\n"Lamp; red";{site.url()}\r\nDesk;none\r\n'
    trawl("crawl", "-i", "-", input=table, code=2)
    assert site.requests == [] and list(Path().iterdir()) == []
    record, = crawl("-i", "-", "--skip-invalid", input=table).records
    assert (record["title"], record["meta"]) == ("Lamp", {"name": "Lamp; red"})


def test_crawl_yaml_gives_seeds_settings_and_hosts_and_a_flag_wins(crawl, serve):
    site = serve({"/": answer("<h1>Hi</h1><a href=/a><a href=/old>"), "/a": page("", "/b")})
    Path("crawl.yaml").write_bytes(
        f"\ufeff---\r\nseeds:\r\n  - {site.url()}  # home\r\nmax-depth: 0\r\nexclude: [old]\r\n"
        "keep: [links, text]\r\nfield:\r\n  name: h1\r\nhosts:\r\n  127.0.0.1:\r\n"
        "    agent: mine/1\r\n    header: {X-Team: 007}\r\n".encode())
    records = by_target(crawl("--file", "crawl.yaml", "--max-depth", 1).records)
    assert set(records) == {"/", "/a"}
    assert (records["/"]["fields"], records["/"]["text"].strip()) == ({"name": "Hi"}, "Hi")
    assert {(r.header("User-Agent"), r.header("X-Team")) for r in site.got()} == {("mine/1", "007")}


def test_a_fault_in_crawl_yaml_is_named_with_its_line_and_changes_nothing(fleet):
    before = fleet.config().stdout
    for fault, cause in [("dealy: 1s", "delay"), ("delay: 5", "unit"), ("retries: 2", "twice"),
                         ("\tscope: any", "tab"), ("exclude: '('", "exclude"),
                         ("keep: [links, [text]]", "keep"), ("field: {a: 'p:nope'}", "nope"),
                         ("rules: [{fields: {a: 'p['}}]", "character 3")]:
        Path("crawl.yaml").write_text(f"retries: 1\n{fault}\n")
        said = fleet.trawl("config", "--file", "crawl.yaml", code=2).stderr
        assert "line 2" in said and cause in said, fault
    assert fleet.config().stdout == before
