"""The rule itself, on text alone: nothing here opens a socket."""

from ipaddress import ip_network

import pytest

from weighbridge.errors import InputError
from weighbridge.service.webhook_addresses import check_url, is_allowed

OFFICE = [ip_network("10.1.0.0/16")]


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.2.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1"),
        *("100.64.0.1", "192.0.0.9", "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1"),
        *(
            "fd00::1",
            "ff02::1",
            "::ffff:127.0.0.1",
            "::127.0.0.1",
            "64:ff9b::a02:1",
            "2002:7f00:1::",
        ),
    ],
)
def test_an_address_that_is_not_public_is_refused(address):
    assert not is_allowed(address, secure=True, allowed=OFFICE)


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800:21f::1", "64:ff9b::5db8:d70e"])
def test_a_public_address_needs_https(address):
    assert [is_allowed(address, secure=secure, allowed=OFFICE) for secure in (True, False)] == [
        True,
        False,
    ]


def test_a_listed_range_is_allowed_over_http_too():
    assert is_allowed("10.1.2.3", secure=False, allowed=OFFICE)
    assert is_allowed("::ffff:10.1.2.3", secure=False, allowed=OFFICE)


@pytest.mark.parametrize(
    "url",
    [
        *("http://records.example/", "https://localhost/", "https://127.1/", "https://2130706433/"),
        *("https://[::1]/", "https://user:secret@records.example/", "ftp://records.example/"),
        *(
            "https://",
            "records.example",
            "https://records.example:99999/",
            "https://a b/",
            "https://[",
        ),
    ],
)
def test_by_default_a_url_that_is_plainly_not_public_https_is_refused_at_once(url):
    with pytest.raises(InputError):
        check_url(url, [])
    check_url("https://records.example/hooks?x=1", [])
