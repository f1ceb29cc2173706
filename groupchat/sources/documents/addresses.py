"""Which links may be fetched. Everything here is a pure function."""

import re
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network
from itertools import islice
from typing import Self

from yarl import URL

from groupchat.speech.links import links_in

MOST_LINKS = 10
"""The most links of one message that are fetched."""
LONGEST_MESSAGE = 3000
"""A message of more bytes is a pasted document, and no link in a document is fetched."""

_GLOBAL_UNICAST = ip_network("2000::/3")
_NOT_PUBLIC = tuple(map(ip_network, ("2001::/23", "2002::/16", "3fff::/20", "192.0.0.0/24", "192.88.99.0/24")))
"""Ranges that tunnel to other addresses or are reserved, and that some versions of Python call global."""
_AZURES_HOST = ip_address("168.63.129.16")
"""It looks public, but on Azure it is the machine's own platform."""
_HOST = re.compile(r"(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)


def is_public(address: str) -> bool:
    """Whether an IP address is that of a host on the open internet."""
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    if isinstance(ip, IPv6Address) and ip not in _GLOBAL_UNICAST:
        return False  # That rules out an IPv4 address in disguise, as in ::ffff:10.0.0.1 or 64:ff9b::10.0.0.1.
    return ip.is_global and not ip.is_multicast and ip != _AZURES_HOST and not any(ip in net for net in _NOT_PUBLIC)


@dataclass(frozen=True)
class LinkRule:
    """The operator's rule on links."""

    hosts: frozenset[tuple[str, int | None]] | None = frozenset()
    """The only hosts to fetch from, each with its port if one was given. None stands for every public address."""

    @classmethod
    def parse(cls, setting: str) -> Self:
        """Reads `public`, `off`, or hosts with commas or spaces between them. Raises ValueError for anything else."""
        names = setting.casefold().replace(",", " ").split()
        if names in (["public"], ["off"]):
            return cls(None if names == ["public"] else frozenset())
        is_a_word = not {"public", "off", "on", "true", "false", "yes", "no", "none", "all", "0", "1"}.isdisjoint(names)
        urls = [_parsed(f"http://{name}") if _HOST.fullmatch(name) else None for name in names]
        if is_a_word or not urls or None in urls:
            raise ValueError("expected public, off, or a list of hosts such as wiki.example.com, docs.example.com:8443")
        return cls(frozenset((_host_of(url), url.explicit_port) for url in urls if url))

    def allows(self, link: str) -> bool:
        """Whether a request may go to this address. For `public`, each socket must then pass `is_public` too."""
        url = _parsed(link)
        if url is None or url.scheme not in ("http", "https") or url.user is not None or url.password is not None:
            return False
        return self.hosts is None or not self.hosts.isdisjoint(((_host_of(url), None), (_host_of(url), url.port)))

    def to_fetch(self, message: str) -> list[str]:
        """Lists the links in a person's message that are to be read. One that is set as code is only an example."""
        if "://" not in message or len(message.encode(errors="replace")) > LONGEST_MESSAGE:
            return []
        return list(islice(filter(self.allows, dict.fromkeys(links_in(_CODE.sub(" ", message)))), MOST_LINKS))


def _parsed(link: str) -> URL | None:
    try:
        url = URL(link)
        return url if url.host else None
    except ValueError:
        return None


def _host_of(url: URL) -> str:
    return (url.raw_host or "").rstrip(".")
