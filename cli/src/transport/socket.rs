//! A TCP connection that does not lose a reply, or wait for one, through the habits of small servers.

use std::io::{self, ErrorKind};
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

pub struct Socket {
    stream: TcpStream,
    has_unacknowledged_bytes: bool,
}

impl Socket {
    pub async fn connect(host: &str, port: u16) -> io::Result<Self> {
        let stream = TcpStream::connect((host, port)).await?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, has_unacknowledged_bytes: false })
    }

    /// A server that writes its headers and its body apart holds the body back until the headers are
    /// acknowledged, which Linux puts off for 40 ms on a connection that is used again.
    fn acknowledge(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        self.stream.set_quickack(true)?;
        Ok(())
    }
}

pub fn is_dropped(error: &io::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(error.kind(), UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe)
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.stream).poll_read(context, buffer);
        if std::mem::replace(&mut self.has_unacknowledged_bytes, read.is_ready()) && read.is_pending() {
            self.acknowledge()?;
        }
        read
    }
}

impl AsyncWrite for Socket {
    /// A server may answer and close before it has read an upload. Reading tells whether it did answer.
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        match Pin::new(&mut self.stream).poll_write(context, bytes) {
            Poll::Ready(Err(error)) if is_dropped(&error) => Poll::Ready(Ok(bytes.len())),
            written => written,
        }
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
