//! The fence, against a mock of a store whose clock is decades behind ours.

use mapreduce_protocol::Staged;
use mapreduce_storage::{Condition, Environment, Fence, Folder, Kind, Retries, Stores};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, UNIX_EPOCH};

const NOON: &str = "Thu, 01 Jan 1970 12:00:00 GMT";
const ONE_O_CLOCK: &str = "Thu, 01 Jan 1970 13:00:00 GMT";
const HOUR: u64 = 3600;
/// The connection is closed with no reply.
const NO_REPLY: u16 = 0;

type Change<'a> = &'a dyn Fn(&Folder) -> mapreduce_storage::Result<()>;

fn fence_at(seconds: u64) -> Fence {
    let expires = UNIX_EPOCH + Duration::from_secs(seconds);
    Fence { expires }
}

/// A request's head, in lower case.
fn read_request(connection: &TcpStream) -> String {
    let mut reader = BufReader::new(connection);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert!(reader.read_line(&mut head).unwrap() > 0);
    }
    let head = head.to_lowercase();
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "));
    let length = length.map_or(0, |length| length.parse().unwrap());
    io::copy(&mut reader.take(length), &mut io::sink()).unwrap();
    head
}

/// A bucket that gives the status and the date that `answer` chooses, and the requests it got.
fn mock(answer: impl Fn(&str) -> (u16, &str) + Send + 'static) -> (Folder, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut environment = Environment::default();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    environment.set("AWS_ENDPOINT_URL", &endpoint);
    environment.set("AWS_ACCESS_KEY_ID", "key");
    environment.set("AWS_SECRET_ACCESS_KEY", "secret");
    let (log, requests) = channel();
    std::thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let request = read_request(&connection);
            let _ = log.send(request.clone());
            let (status, date) = answer(&request);
            if status != NO_REPLY {
                let headers = "ETag: \"v\"\r\nContent-Length: 0\r\nConnection: close";
                let reply = format!("HTTP/1.1 {status} X\r\nDate: {date}\r\n{headers}\r\n\r\n");
                connection.write_all(reply.as_bytes()).unwrap();
            }
        }
    });
    let stores = Stores::new(environment, Retries::Patient);
    (Folder::open(&stores, "s3://b/out", None).unwrap(), requests)
}

#[test]
fn a_fence_follows_the_stores_clock_from_before_the_claim_was_sent() {
    // The write itself is an hour on its way.
    let (folder, _) = mock(|request| match request.starts_with("put") {
        true => (200, ONE_O_CLOCK),
        false => (404, NOON),
    });
    let expires = folder.store.next_fence("c").unwrap().expires;
    assert!(fence_at(12 * HOUR).expires < expires && expires < fence_at(13 * HOUR).expires);
}

#[test]
fn a_fenced_change_is_sent_once_with_a_signature_that_ends_at_the_fence() {
    let fence = fence_at(13 * HOUR);
    let staged = Staged {
        url: "s3://b/out/part".into(),
        ..Staged::default()
    };
    for (status, date, kind) in [
        (503, NOON, Kind::Unavailable),
        (500, NOON, Kind::InDoubt),
        (NO_REPLY, NOON, Kind::InDoubt),
        (403, NOON, Kind::Invalid),
        (403, ONE_O_CLOCK, Kind::Expired),
    ] {
        let changes: [Change; 3] = [
            &|folder| {
                folder
                    .store
                    .write("k", b"", &Condition::Absent, Some(fence))
            },
            &|folder| folder.store.remove("", "k", &Condition::Any, fence),
            &|folder| folder.store.publish(&staged, Some(fence)),
        ];
        for change in changes {
            let (folder, requests) = mock(move |request| match request.starts_with("head") {
                true => (404, date),
                false => (status, date),
            });
            assert_eq!(change(&folder).unwrap_err().kind, kind, "{status}");
            let sent: Vec<_> = requests
                .try_iter()
                .filter(|r| !r.starts_with("head"))
                .collect();
            assert_eq!(sent.len(), 1);
            assert!(sent[0].contains("x-amz-date=19700101t125952z"), "{sent:?}");
            assert!(sent[0].contains("x-amz-expires=8&"), "{sent:?}");
        }
    }
}

#[test]
fn a_store_with_no_conditional_delete_still_deletes() {
    let (folder, requests) = mock(|request| match request.contains("if-match:") {
        true => (501, NOON),
        false => (204, NOON),
    });
    let version = Condition::Version("\"v\"".into());
    for key in ["a", "b"] {
        folder
            .store
            .remove("", key, &version, fence_at(13 * HOUR))
            .unwrap();
    }
    let conditional: Vec<_> = requests
        .try_iter()
        .map(|r| r.contains("if-match:"))
        .collect();
    assert_eq!(conditional, [true, false, false]);
}
