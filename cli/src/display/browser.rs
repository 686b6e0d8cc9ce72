//! Points the user to a status page.

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::process::{Command, Stdio};

/// Prints the page's URL, and opens it in a browser if a person is watching.
pub fn announce_page(address: SocketAddr) {
    let url = format!("http://{address}/");
    eprintln!("status page: {url}");
    if std::io::stderr().is_terminal() {
        // With no desktop this fails, and there is still the line above.
        let _ = Command::new("setsid")
            .args(["-f", "xdg-open", &url])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
    }
}
