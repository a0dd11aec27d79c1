//! Tells a sandbox's listeners from the machine's, where both share one network.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::PathBuf;

use rustix::io::Errno;

/// A folder with an empty file for each socket that a command has listened on. All runners of a sandbox share it.
pub struct Listeners(pub PathBuf);

impl Listeners {
    pub fn add(&self, socket_number: u64) {
        let _ = fs::write(self.0.join(socket_number.to_string()), "");
    }

    /// Refuses with the errors that a private loopback would give.
    pub fn admit(&self, address: SocketAddr) -> Result<(), Errno> {
        let host = address.ip().to_canonical();
        if !host.is_loopback() && !host.is_unspecified() {
            return Err(Errno::NETUNREACH);
        }
        let sockets = sockets_listening_on(address.port());
        let all_ours =
            !sockets.is_empty() && sockets.iter().all(|number| self.0.join(number).exists());
        if all_ours { Ok(()) } else { Err(Errno::CONNREFUSED) }
    }
}

fn sockets_listening_on(port: u16) -> Vec<String> {
    const LISTENING: &str = "0A";
    let port = format!(":{port:04X}");
    let tables =
        ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().filter_map(|table| File::open(table).ok());
    let rows = tables.flat_map(|table| {
        let lines = BufReader::new(table).lines().map_while(Result::ok).skip(1);
        let rows = lines.map(|line| line.split_whitespace().map(str::to_owned).collect::<Vec<_>>());
        // The kernel lists listeners first, and is slow to list the rest.
        rows.take_while(|row| row.len() > 9 && row[3] == LISTENING)
    });
    rows.filter(|row| row[1].ends_with(&port)).map(|mut row| row.swap_remove(9)).collect()
}
