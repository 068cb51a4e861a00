//! A port on loopback whose connections each get a task.

use std::net::Ipv4Addr;

use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;

/// It serves until it is dropped.
pub struct Listener {
    pub port: u16,
    runtime: Option<Runtime>,
}

impl Listener {
    pub fn start<Task>(serve: impl Fn(TcpStream) -> Task + Send + 'static) -> std::io::Result<Self>
    where
        Task: Future<Output: Send> + Send + 'static,
    {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let port = listener.local_addr()?.port();
        runtime.spawn(async move {
            loop {
                let Ok((stream, _)) = listener.accept().await else { continue };
                _ = stream.set_nodelay(true);
                tokio::spawn(serve(stream));
            }
        });
        Ok(Self { port, runtime: Some(runtime) })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
