//! A guarded HTTP server for any router: the listener, the token, and the checks on each request.

mod connections;
mod guards;
mod names;
mod token;

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
};

use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware::{from_fn, from_fn_with_state},
};
pub use guards::{MAX_BODY_BYTES, refusal};
use names::Names;
pub use token::Token;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{
    error::{Code, Result},
    settings::Settings,
};

pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    names: Names,
    max_connections: usize,
    pub token: Arc<Token>,
}

#[derive(Default)]
pub struct Routes {
    /// Served without the token, for a page that a browser loads before it can send a header.
    pub public: Router,
    /// Every other path. A handler gets the body whole.
    pub private: Router,
}

impl Listener {
    /// Port 0 takes a free one.
    pub async fn bind(settings: &Settings, port: u16) -> Result<Self> {
        let token = Arc::new(Token::load(settings)?);
        let failed = |error| {
            Code::InvalidSetting
                .error(format!("Cannot listen on {}, port {port}: {error}.", settings.bind))
                .next("Choose another --port or --bind.")
        };
        let host = settings.bind.trim().trim_matches(['[', ']']);
        let socket = TcpListener::bind((host, port)).await.map_err(failed)?;
        let address = socket.local_addr().map_err(failed)?;
        Ok(Self {
            names: Names::new(address.ip(), settings.allowed_hosts.as_deref().unwrap_or_default())?,
            max_connections: settings.max_connections.try_into().unwrap_or(usize::MAX),
            socket,
            address,
            token,
        })
    }

    /// Where this machine reaches the server, without a trailing slash.
    pub fn url(&self) -> String {
        let ip = match self.address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            ip => ip,
        };
        format!("http://{}", SocketAddr::new(ip, self.address.port()))
    }

    pub fn is_loopback(&self) -> bool {
        self.address.ip().is_loopback()
    }

    /// Serves until `stop`, then gives open requests a few seconds. A handler that streams without
    /// end should watch `stop` too.
    pub async fn serve(self, routes: Routes, stop: &CancellationToken) {
        let private = routes
            .private
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(from_fn(guards::whole_body))
            .layer(from_fn_with_state(self.token, guards::bearer));
        let router = routes
            .public
            .fallback_service(private)
            .layer(from_fn_with_state(Arc::new(self.names), guards::host_and_origin));
        connections::serve(self.socket, router, self.max_connections, stop).await;
    }
}
