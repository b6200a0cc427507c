"""Which IP addresses belong to the public internet."""

from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Older Pythons call the first global. The second is Azure's host agent, private in all but its number.
_SPECIAL = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


def is_public(address: str) -> bool:
    try:
        parsed = ip_address(address.partition("%")[0])
    except ValueError:
        return False
    if isinstance(parsed, IPv6Address):
        carried = IPv4Address(int(parsed) & 0xFFFFFFFF) if parsed in _NAT64 else None
        if carried := carried or parsed.ipv4_mapped or parsed.sixtofour:
            return is_public(str(carried))
        return parsed in _GLOBAL_UNICAST and parsed.is_global and not parsed.teredo
    return parsed.is_global and not parsed.is_multicast and not any(parsed in each for each in _SPECIAL)
