"""Where a webhook may point, and a call that goes there and nowhere else."""

import socket
from collections.abc import Mapping
from ipaddress import IPv6Address, ip_address, ip_network
from typing import NamedTuple

import urllib3
from django.conf import settings
from urllib3.util import Url, parse_url

from notices.core.errors import Refused

TIMEOUT = urllib3.Timeout(total=10)
NAT64 = ip_network("64:ff9b::/96")
GLOBAL_UNICAST = ip_network("2000::/3")


class Destination(NamedTuple):
    url: Url
    address: str


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        carried = (
            ip_address(address.packed[-4:]) if address in NAT64 else address.ipv4_mapped or address.sixtofour
        )
        if carried:
            return is_public(str(carried))
        return address in GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast


def check_destination(text: str) -> Destination:
    try:
        url = parse_url(text)
    except ValueError:
        raise Refused("This is not a web address.") from None
    allows_private = settings.REASONBOOK_PRIVATE_WEBHOOKS
    if not url.host or url.scheme not in (("https", "http") if allows_private else ("https",)):
        raise Refused("The address must start with https://.")
    if url.auth:
        raise Refused("Leave the user name and password out: each call is signed instead.")
    try:
        found = socket.getaddrinfo(url.host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Refused("The address's host cannot be found.") from None
    addresses = [str(entry[4][0]) for entry in found]
    if not allows_private and not all(map(is_public, addresses)):
        raise Refused(
            "This is a private address. The operator can allow those with REASONBOOK_PRIVATE_WEBHOOKS."
        )
    if url.scheme == "http" and any(map(is_public, addresses)):
        raise Refused("A public address must start with https://.")
    return Destination(url, addresses[0])


def post(text: str, body: bytes, headers: Mapping[str, str]) -> int:
    """Return the answer's status. Its body is not read, and a redirect is not followed."""
    url, address = check_destination(text)
    # Connecting to the address that was checked leaves a second look-up no chance to give another.
    pool = (
        urllib3.HTTPSConnectionPool(address, url.port or 443, server_hostname=str(url.host).strip("[]"))
        if url.scheme == "https"
        else urllib3.HTTPConnectionPool(address, url.port or 80)
    )
    with pool:
        response = pool.urlopen(
            "POST",
            url.request_uri,
            body=body,
            headers={"Host": str(url.netloc), **headers},
            timeout=TIMEOUT,
            retries=False,
            redirect=False,
            preload_content=False,
        )
        response.close()
    return response.status
