//! IPv4 datagrams. An address crosses as its 32 bits, and a port that does not fit 16 is refused.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, ToSocketAddrs, UdpSocket};
use std::{fs, iter, ptr};

use fencert_system::global::Global;
use fencert_system::lent::{Text, elements, table};
use fencert_system::native;

struct Socket {
    socket: UdpSocket,
    last_sender: Option<SocketAddrV4>,
}

/// The last handle, and the sockets. No handle is used twice, so one that was closed finds nothing.
static SOCKETS: Global<(i32, BTreeMap<i32, Socket>)> = Global::new((0, BTreeMap::new()));

fn with<R>(handle: i32, act: impl FnOnce(&mut Socket) -> Option<R>) -> Option<R> {
    SOCKETS.with(|(_, sockets)| act(sockets.get_mut(&handle)?))
}

fn address(ip: u32, port: i32) -> Option<SocketAddrV4> {
    Some(SocketAddrV4::new(ip.into(), port.try_into().ok()?))
}

fn version_4(address: SocketAddr) -> Option<SocketAddrV4> {
    if let SocketAddr::V4(address) = address { Some(address) } else { None }
}

#[native]
fn fence_udp_open(ip: u32, port: i32) -> i32 {
    let socket = address(ip, port).and_then(|address| UdpSocket::bind(address).ok());
    let Some(socket) = socket.filter(|socket| socket.set_nonblocking(true).is_ok()) else { return 0 };
    // A game finds others on its network so.
    _ = socket.set_broadcast(true);
    SOCKETS.with(|(last, sockets)| {
        *last += 1;
        sockets.insert(*last, Socket { socket, last_sender: None });
        *last
    })
}

#[native]
fn fence_udp_port(handle: i32) -> i32 {
    with(handle, |own| own.socket.local_addr().ok()).map_or(0, |address| address.port().into())
}

#[native]
unsafe fn fence_udp_send(handle: i32, ip: u32, port: i32, data: *const u8, len: i32) -> i32 {
    let Ok(len) = len.try_into() else { return -1 };
    // SAFETY: the prelude passes no more than a slice's length, or else the program vouches for its buffer.
    let data = unsafe { table(data, len) };
    with(handle, |own| own.socket.send_to(data, address(ip, port)?).ok()).map_or(-1, |sent| sent as i32)
}

#[native]
unsafe fn fence_udp_recv(handle: i32, data: *mut u8, len: i32) -> i32 {
    let Ok(len @ 1..) = len.try_into() else { return 0 };
    // SAFETY: the prelude passes no more than a slice's length, or else the program vouches for its buffer.
    let room = unsafe { elements(data, len) };
    let receive = |own: &mut Socket| {
        // An empty datagram would read as none, and hide those behind it.
        let (count, sender) = iter::from_fn(|| own.socket.recv_from(room).ok()).find(|&(count, _)| count > 0)?;
        own.last_sender = version_4(sender);
        Some(count as i32)
    };
    with(handle, receive).unwrap_or(0)
}

#[native]
fn fence_udp_from_ip(handle: i32) -> u32 {
    with(handle, |own| own.last_sender).map_or(0, |sender| sender.ip().to_bits())
}

#[native]
fn fence_udp_from_port(handle: i32) -> i32 {
    with(handle, |own| own.last_sender).map_or(0, |sender| sender.port().into())
}

#[native]
fn fence_udp_close(handle: i32) {
    SOCKETS.with(|(_, sockets)| sockets.remove(&handle));
}

#[native]
fn fence_udp_resolve(name: Text) -> u32 {
    let addresses = (&*name.utf8(), 0).to_socket_addrs();
    addresses.into_iter().flatten().find_map(version_4).map_or(0, |found| found.ip().to_bits())
}

#[native]
fn fence_udp_ip(text: Text) -> u32 {
    text.utf8().parse().map_or(0, Ipv4Addr::to_bits)
}

#[native]
fn fence_udp_local_ip() -> u32 {
    let routes = fs::read_to_string("/proc/net/route").unwrap_or_default();
    default_interface(&routes).and_then(address_of).unwrap_or(0)
}

/// The one whose route to anywhere has the lowest metric.
fn default_interface(routes: &str) -> Option<&str> {
    let defaults = routes.lines().filter_map(|route| match route.split_whitespace().collect::<Vec<_>>()[..] {
        [name, "00000000", _, _, _, _, metric, "00000000", ..] => Some((metric.parse::<u32>().ok()?, name)),
        _ => None,
    });
    defaults.min().map(|(_, name)| name)
}

fn address_of(interface: &str) -> Option<u32> {
    let mut list = ptr::null_mut();
    // SAFETY: the list is read only if the call made it, and before it is freed. An address has its family's layout.
    unsafe {
        (libc::getifaddrs(&mut list) == 0).then_some(())?;
        let found = iter::successors(list.as_ref(), |entry| entry.ifa_next.as_ref()).find(|entry| {
            entry.ifa_addr.as_ref().is_some_and(|address| i32::from(address.sa_family) == libc::AF_INET)
                && CStr::from_ptr(entry.ifa_name).to_bytes() == interface.as_bytes()
        });
        let ip = found.map(|entry| u32::from_be((*entry.ifa_addr.cast::<libc::sockaddr_in>()).sin_addr.s_addr));
        libc::freeifaddrs(list);
        ip
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_route_with_the_lowest_metric_names_the_interface() {
        let routes = "Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT
            docker0 000011AC 00000000 0001 0 0 0 0000FFFF 0 0 0
            wlan0 00000000 0101A8C0 0003 0 0 600 00000000 0 0 0
            eth0 00000000 0101A8C0 0003 0 0 100 00000000 0 0 0";
        assert_eq!(default_interface(routes), Some("eth0"));
        assert_eq!(default_interface(""), None);
        assert_eq!(address_of("lo"), Some(Ipv4Addr::LOCALHOST.to_bits()));
    }
}
