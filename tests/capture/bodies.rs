//! Bodies whose bytes say more, or less, than their content.

use std::io::{Cursor, Write};

use serde_json::json;

use super::{CAPTURE, capture, gets};
use crate::support::Sandbox;
use crate::support::server::{Response, Server};

/// The summaries of the causes between two bodies.
fn causes(kind: &'static str, bodies: [Vec<u8>; 2]) -> Vec<String> {
    let sandbox = Sandbox::new();
    for (name, body) in ["a.json", "b.json"].into_iter().zip(bodies) {
        sandbox.write(
            name,
            capture(&Server::start(move |_| Response::of(kind, body.clone())), json!([{"path": "/"}])).file,
        );
    }
    sandbox.run(&["compare", "a.json", "b.json", "--json"]).summaries()
}

#[test]
fn a_byte_order_mark_and_line_ends_are_one_cause_each() {
    assert_eq!(
        causes("application/json", ["{}", "\u{feff}{}"].map(Vec::from)),
        ["byte order mark: format none → present"]
    );
    assert_eq!(
        causes("text/plain", ["a\r\nb\r\nc\r\n", "a\nb\nc\n"].map(Vec::from)),
        ["line ends: format CRLF → LF"]
    );
    assert_eq!(causes("text/csv", ["a,b\r\n1,2\r\n", "a,b\n1,3\n"].map(Vec::from)).len(), 2);
}

fn zip(day: u8, stock: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let time = zip::DateTime::from_date_and_time(2025, 1, day, 0, 0, 0).unwrap();
    zip.start_file("stock.csv", zip::write::SimpleFileOptions::default().last_modified_time(time)).unwrap();
    zip.write_all(stock.as_bytes()).unwrap();
    zip.finish().unwrap().into_inner()
}

fn tar_gz(day: u8, stock: &str) -> Vec<u8> {
    let mut tar =
        tar::Builder::new(flate2::GzBuilder::new().mtime(day.into()).write(Vec::new(), Default::default()));
    let mut header = tar::Header::new_gnu();
    header.set_size(stock.len() as u64);
    header.set_mtime(day.into());
    tar.append_data(&mut header, "stock.csv", stock.as_bytes()).unwrap();
    tar.into_inner().unwrap().finish().unwrap()
}

#[test]
fn an_archive_is_compared_by_its_members() {
    for pack in [zip, tar_gz] {
        assert_eq!(causes("application/octet-stream", [pack(1, "12"), pack(2, "12")]), [""; 0]);
        let edited = causes("application/octet-stream", [pack(1, "12"), pack(2, "13")]);
        assert!(edited.len() == 1 && edited[0].starts_with("archive member stock.csv"), "{edited:?}");
    }
}

#[test]
fn bodies_that_waited_on_disk_are_recorded_and_masked_as_any_other() {
    const KEY: &str = "Zq8xK2mW9vRt4LpB7nYc";
    let server = Server::start(|request| match request.path.as_str() {
        "/key" => Response::json(json!({"api_key": KEY})),
        _ => Response::text([KEY.as_bytes(), &vec![0; 7 << 20]].concat()),
    });
    let routes = capture(&server, gets(&["/1", "/2", "/3", "/4", "/key"])).routes;
    assert_eq!(routes[0]["content"]["masked"], true);
    assert!(routes[1..4].iter().all(|route| route["content"] == routes[0]["content"]));
}

#[test]
fn a_code_with_a_leading_zero_is_sent_as_typed() {
    let (server, sandbox) = (Server::start(|_| Response::empty(204)), Sandbox::new());
    let config = format!(
        "baseUrl: {}\nroutes:\n- {{method: POST, path: /, form: {{zip: 01234, phone: +4930, n: 0.5}}}}",
        server.url
    );
    sandbox
        .write("config.yml", config)
        .run(&CAPTURE.map(|it| if it == "config.json" { "config.yml" } else { it }))
        .exits(0);
    assert_eq!(server.requests()[0].body, "zip=01234&phone=%2B4930&n=0.5");
}
