//! An SMTP server on loopback that hands each message to a function. It has no way to send one on.

use std::io;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use samediff_core::limits::MAIL_BYTES;
use samediff_core::observation::mail::{Login, Message};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::listener::Listener;

/// Longer than the standard's 512, since a login may carry a token.
const COMMAND_BYTES: usize = 64 * 1024;
const MOST_RECIPIENTS: usize = 100_000;
/// The first byte of a TLS handshake.
const HANDSHAKE: u8 = 0x16;

/// STARTTLS is left out: a client that finds it offered takes it, and would then refuse the certificate.
const EXTENSIONS: &str = "250-samediff\r\n250-8BITMIME\r\n250-SMTPUTF8\r\n250-SIZE\r\n250 AUTH PLAIN LOGIN";
const OK: &str = "250 OK";

pub enum Event {
    LoggedIn(Login),
    Message(Message),
    TooLarge,
    /// A client left without trying to send a message.
    Left(Departure),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Departure {
    /// It sent `STARTTLS`, or began with a handshake.
    DemandedTls,
    /// It read the list of extensions and hung up, as clients do that miss `STARTTLS` in it.
    HungUp,
    /// The same with a `QUIT`, which is also what a health check does.
    Quit,
}

type Handler = dyn Fn(Event) + Send + Sync;

/// Each event gets a thread, so `handle` may wait. The client gets its answer after that.
pub fn start(handle: impl Fn(Event) + Send + Sync + 'static) -> io::Result<Listener> {
    let handle = Arc::new(handle) as Arc<Handler>;
    Listener::start(move |stream| serve(stream, Arc::clone(&handle)))
}

struct Connection {
    stream: BufReader<TcpStream>,
    handle: Arc<Handler>,
    login: Option<Login>,
    /// From `MAIL` to the end of `DATA`.
    message: Option<Message>,
    has_begun_a_message: bool,
    /// What it would mean if the client left now.
    departure: Option<Departure>,
}

async fn serve(stream: TcpStream, handle: Arc<Handler>) {
    let (login, message, has_begun_a_message, departure) = Default::default();
    let stream = BufReader::with_capacity(COMMAND_BYTES, stream);
    let mut connection = Connection { stream, handle, login, message, has_begun_a_message, departure };

    // An error means that the client has gone.
    _ = connection.converse().await;
    if let Some(departure) = connection.departure.filter(|_| !connection.has_begun_a_message) {
        (connection.handle)(Event::Left(departure));
    }
}

impl Connection {
    async fn converse(&mut self) -> io::Result<()> {
        self.say("220 samediff ESMTP").await?;
        if self.stream.fill_buf().await?.first() == Some(&HANDSHAKE) {
            self.departure = Some(Departure::DemandedTls);
            return Ok(());
        }

        loop {
            let line = self.command().await?;
            let (verb, rest) = line.split_once(' ').unwrap_or((&line, ""));
            let answer = match verb.to_ascii_uppercase().as_str() {
                "EHLO" => {
                    self.message = None;
                    self.departure.get_or_insert(Departure::HungUp);
                    EXTENSIONS
                }
                "HELO" | "RSET" => {
                    self.message = None;
                    OK
                }
                "STARTTLS" => {
                    self.departure = Some(Departure::DemandedTls);
                    "502 samediff takes mail without TLS; turn it off in the service"
                }
                "AUTH" => self.log_in(rest).await?,
                "MAIL" => {
                    let (login, sender) = (self.login.clone(), address(rest));
                    self.message = Some(Message { login, sender, ..Message::default() });
                    self.has_begun_a_message = true;
                    OK
                }
                "RCPT" => match &mut self.message {
                    None => "503 MAIL comes first",
                    Some(message) if message.recipients.len() >= MOST_RECIPIENTS => "452 too many recipients",
                    Some(message) => {
                        message.recipients.push(address(rest));
                        OK
                    }
                },
                "DATA" => self.take_message().await?,
                "NOOP" => OK,
                "QUIT" => {
                    if self.departure == Some(Departure::HungUp) {
                        self.departure = Some(Departure::Quit);
                    }
                    return self.say("221 bye").await;
                }
                _ => "502 unknown command",
            };
            self.say(answer).await?;
        }
    }

    /// Any login is right. A client may be set to a mechanism that was not offered.
    async fn log_in(&mut self, arguments: &str) -> io::Result<&'static str> {
        let mut words = arguments.split_whitespace();
        let mechanism = words.next().unwrap_or_default().to_ascii_uppercase();
        let first = match (words.next(), mechanism.as_str()) {
            (Some(given), _) => decoded(given),
            (None, "LOGIN") => self.ask("Username:").await?,
            (None, "CRAM-MD5") => self.ask("<samediff>").await?,
            (None, _) => self.ask("").await?,
        };

        let login = match mechanism.as_str() {
            "LOGIN" => Login { user: first, password: self.ask("Password:").await? },
            "PLAIN" => {
                let mut fields = first.split('\0').skip(1).map(str::to_owned);
                Login { user: fields.next().unwrap_or_default(), password: fields.next().unwrap_or_default() }
            }
            _ => Login { user: mechanism, password: first },
        };
        self.tell(Event::LoggedIn(login.clone())).await?;
        (self.login, self.departure) = (Some(login), None);
        Ok("235 logged in")
    }

    async fn take_message(&mut self) -> io::Result<&'static str> {
        let Some(mut message) = self.message.take_if(|message| !message.recipients.is_empty()) else {
            return Ok("503 RCPT comes first");
        };
        self.say("354 go on").await?;

        let (mut line, mut size, mut is_at_start) = (Vec::new(), 0, true);
        loop {
            self.read_line(&mut line).await?;
            // Clients double a dot at the start of a line, since one alone ends the message.
            let text = match line.strip_prefix(b".").filter(|_| is_at_start) {
                Some(b"\r\n" | b"\n") => break,
                Some(rest) => rest,
                None => &line,
            };
            size += text.len();
            if size <= MAIL_BYTES {
                message.content.extend_from_slice(text);
            }
            is_at_start = line.ends_with(b"\n");
        }

        if size > MAIL_BYTES {
            self.tell(Event::TooLarge).await?;
            return Ok("552 the message is too large for samediff");
        }
        self.tell(Event::Message(message)).await?;
        Ok(OK)
    }

    async fn tell(&self, event: Event) -> io::Result<()> {
        let handle = Arc::clone(&self.handle);
        Ok(tokio::task::spawn_blocking(move || handle(event)).await?)
    }

    async fn ask(&mut self, challenge: &str) -> io::Result<String> {
        self.say(&format!("334 {}", BASE64_STANDARD.encode(challenge))).await?;
        Ok(decoded(&self.command().await?))
    }

    async fn say(&mut self, answer: &str) -> io::Result<()> {
        self.stream.write_all(format!("{answer}\r\n").as_bytes()).await
    }

    async fn command(&mut self) -> io::Result<String> {
        let mut line = Vec::new();
        self.read_line(&mut line).await?;
        if !line.ends_with(b"\n") {
            self.say("500 the line is too long").await?;
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(String::from_utf8_lossy(&line).trim_end().to_owned())
    }

    /// A long line comes in pieces.
    async fn read_line(&mut self, line: &mut Vec<u8>) -> io::Result<()> {
        line.clear();
        match (&mut self.stream).take(COMMAND_BYTES as u64).read_until(b'\n', line).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }
}

/// From `TO:<ada@shop.example> NOTIFY=NEVER`.
fn address(arguments: &str) -> String {
    let path = arguments.split_once(':').map_or("", |(_, path)| path.trim());
    let bracketed = path.strip_prefix('<').and_then(|rest| rest.rsplit_once('>'));
    bracketed.or_else(|| path.split_once(' ')).map_or(path, |(address, _)| address).to_owned()
}

fn decoded(text: &str) -> String {
    let bytes = BASE64_STANDARD.decode(text).unwrap_or_else(|_| text.into());
    String::from_utf8_lossy(&bytes).into_owned()
}
