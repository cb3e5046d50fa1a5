"""Scrapy's side of the comparison on traps: its usual way to follow every link of one host."""

from urllib.parse import urlsplit

from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class AnyLink(CrawlSpider):
    name = "any_link"
    rules = [Rule(LinkExtractor())]
    custom_settings = {"CONCURRENT_REQUESTS_PER_DOMAIN": 2, "LOG_LEVEL": "WARNING",
                       "TELNETCONSOLE_ENABLED": False}

    def __init__(self, seed):
        self.start_urls, self.allowed_domains = [seed], [urlsplit(seed).hostname]
        super().__init__()
