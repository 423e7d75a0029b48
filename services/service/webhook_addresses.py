"""Which addresses a webhook may be sent to."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from yarl import URL

from weighbridge.errors import InputError
from weighbridge.messages import say

Address = IPv4Address | IPv6Address
Ranges = Sequence[IPv4Network | IPv6Network]

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Reserved, or tunnels to any IPv4 address, which some versions of Python still call global.
_NOT_PUBLIC = [
    ip_network(each)
    for each in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "3fff::/20")
]


def is_allowed(text: str, *, secure: bool, allowed: Ranges) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    return any(address in each for each in allowed) or (secure and _is_public(address))


def _is_public(address: Address) -> bool:
    if address in _NAT64:
        return _is_public(IPv4Address(address.packed[-4:]))
    in_use = address.version == 4 or address in _GLOBAL_UNICAST
    reserved = address.is_multicast or any(address in each for each in _NOT_PUBLIC)
    return in_use and address.is_global and not reserved


def refusal() -> PermissionError:
    return PermissionError(say("address-not-allowed"))


def check_url(text: str, allowed: Ranges) -> None:
    """Refuse what can be seen to be wrong now. A name is checked each time it is connected to."""
    try:
        url = URL(text)
        host, secure = url.raw_host, url.scheme == "https"
    except ValueError:
        host = None
    if not host or url.scheme not in ("http", "https") or not text.isprintable() or " " in text:
        raise InputError("Give a full URL, such as https://records.example.org/hooks.", "url")
    if url.user or url.password:
        raise InputError("Leave credentials out of the URL; verify the signature instead.", "url")
    literal = _literal(host)
    if not (is_allowed(literal, secure=secure, allowed=allowed) if literal else secure or allowed):
        raise InputError(say("address-not-allowed"), "url")


def _literal(host: str) -> str | None:
    if host.rstrip(".").rpartition(".")[2] == "localhost":
        return "127.0.0.1"
    with suppress(ValueError):
        return str(ip_address(host))
    with suppress(OSError):  # The short and numeric forms, such as 127.1.
        return socket.inet_ntoa(socket.inet_aton(host))
    return None
