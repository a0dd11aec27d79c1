//! What can go wrong with a table.

use futures::future::BoxFuture;

pub type Pending<'a, T> = BoxFuture<'a, Result<T, Error>>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it has format {0}")]
    Newer(u32),
    #[error("{0}")]
    Foreign(String),
    #[error(transparent)]
    Lance(#[from] lancedb::Error),
}
