"""`trawl crawl --check-links` as a step of CI."""

from sites import answer, free_port, page, redirect, robots


def report(done):
    """Each heading, with the pages under it."""
    found, pages = {}, None
    for line in done.stdout.splitlines():
        if line.startswith(" "):
            pages.add(line.split()[-1])
        else:
            pages = found[line] = set()
    return found


def test_broken_links_are_listed_with_the_pages_that_have_them(crawl, serve):
    site = serve()
    far = serve({"/ok": page("", "/never"), "/hop": redirect("/ok2"), "/ok2": page("", "/never")},
                hosts=["127.0.0.2"])
    down = f"http://127.0.0.1:{free_port()}/"
    site.pages.update({
        "/robots.txt": robots("User-agent: *\nDisallow: /private"),
        "/": page("", "/a", "/gone#top", "/moved", "/fine", "/loop", "/login", "/private", down,
                  *map(far.url, ["/ok", "/hop", "/gone"])),
        "/a": answer('<a href=/gone><a rel=nofollow href=/error><img src=/no.png><a href=/no.zip>'),
        "/moved": redirect("/gone"), "/fine": redirect("/a"), "/loop": redirect("/loop"),
        "/error": answer(status=500), "/login": answer(status=403),
    })
    done = crawl(site.url(), "--check-links", "--retries", 0, "--allow-net", "127.0.0.2/32", code=3)
    home, a = {site.url()}, {site.url("/a")}
    assert report(done) == {
        f"broken 404 {site.url('/gone')}": home | a,
        f"broken 404 {site.url('/moved')} -> {site.url('/gone')}": home,
        f"broken 404 {far.url('/gone')}": home,
        f"broken too_many_redirects {site.url('/loop')}": home,
        f"broken connect {down}": home,
        f"broken 500 {site.url('/error')}": a,
        f"broken 404 {site.url('/no.png')}": a,
        f"broken 404 {site.url('/no.zip')}": a,
        f"unverified 403 {site.url('/login')}": home,
        f"unverified robots {site.url('/private')}": home,
    }
    assert sorted(far.targets()) == ["/gone", "/hop", "/ok", "/ok2"]
    assert len(site.got("/gone")) == len(site.got("/a")) == 1


def test_each_run_starts_fresh_and_unverified_links_do_not_fail_it(crawl, serve):
    site = serve({"/": page("", "/a", "/busy"), "/busy": answer(status=429)})
    crawl(site.url(), "--check-links", "--retries", 0, code=3)
    site.pages["/a"] = page()
    assert list(report(crawl(site.url(), "--check-links", "--retries", 0))) == [
        f"unverified 429 {site.url('/busy')}"]


def test_a_link_is_reported_however_it_is_spelled(crawl, serve):
    site = serve({"/": page("", "/~gone", "/~ok", "/a"), "/~ok": page(),
                  "/hop": redirect("/%7Eok")})
    site.pages["/a"] = page("", "/hop", site.url("/secret").replace("//", "//me:pw@"))
    assert report(crawl(site.url(), "--check-links", code=3)) == {
        f"broken 404 {site.url('/~gone')}": {site.url()},
        f"broken 404 {site.url('/secret')}": {site.url("/a")}}
