//! Runs statements on threads of their own, since SQLite blocks while another process writes.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rusqlite::Connection;
use tokio::sync::Mutex;

use super::{
    owner::Owner,
    schema::{Unfit, prepare},
};
use crate::{
    blocking,
    error::{Code, Error, Result},
    private,
};

pub struct Store {
    writer: Arc<Mutex<Connection>>,
    /// A second connection, so that a write that has to wait holds up no read.
    reader: Arc<Mutex<Connection>>,
    path: PathBuf,
    pub owner: Owner,
}

impl Store {
    /// An empty path keeps everything in memory.
    pub async fn open(folder: PathBuf) -> Result<Self> {
        blocking(move || Self::open_now(&folder)).await
    }

    fn open_now(folder: &Path) -> Result<Self> {
        let in_memory = folder.as_os_str().is_empty();
        let path = if in_memory { ":memory:".into() } else { folder.join("ocmcp.db") };
        if !in_memory {
            // SQLite gives its side files the mode of this one.
            private::create_folder(folder)
                .and_then(|()| private::file().append(true).open(&path))
                .map_err(|error| unusable(&path, error))?;
        }
        let owner = Owner::claim((!in_memory).then(|| folder.join("owners")))
            .map_err(|error| unusable(&path, error))?;
        let connect = || Connection::open(&path).map_err(|error| unusable(&path, error));
        let mut writer = connect()?;
        match owner
            .alone(|| prepare(&mut writer, is_on_network(folder)))
            .map_err(|error| unusable(&path, error))?
        {
            Ok(()) => {}
            Err(Unfit::Newer) => {
                return Err(unusable(&path, "a newer ocmcp wrote it")
                    .next("Upgrade ocmcp, or set OPENCODE_MCP_STORE_ROOT to another folder."));
            }
            Err(Unfit::Damaged(why)) => return Err(unusable(&path, why)),
        }
        let writer = Arc::new(Mutex::new(writer));
        let reader = if in_memory { writer.clone() } else { Arc::new(connect()?.into()) };
        Ok(Self { writer, reader, path, owner })
    }

    pub fn place(&self) -> String {
        self.path.display().to_string()
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(&self.reader, |connection| work(connection)).await
    }

    /// Writes happen in the order in which they were asked for.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(&self.writer, work).await
    }

    async fn run<T: Send + 'static>(
        &self,
        connection: &Arc<Mutex<Connection>>,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let mut connection = connection.clone().lock_owned().await;
        blocking(move || work(&mut connection)).await.map_err(|error| {
            match error.sqlite_error_code() {
                Some(rusqlite::ErrorCode::DatabaseBusy) => {
                    unusable(&self.path, "another program keeps it locked")
                        .next("Close the program that has it open, and try again.")
                }
                _ => unusable(&self.path, error),
            }
        })
    }
}

#[cfg(target_os = "linux")]
fn is_on_network(folder: &Path) -> bool {
    /// The kernel's numbers for NFS, SMB, CIFS, SMB2, AFS, Ceph and Lustre.
    const KINDS: [u32; 7] =
        [0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x5346_414f, 0x00c3_6400, 0x0bd0_0bd0];
    rustix::fs::statfs(folder).is_ok_and(|system| KINDS.contains(&(system.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
fn is_on_network(_folder: &Path) -> bool {
    false
}

fn unusable(path: &Path, why: impl std::fmt::Display) -> Error {
    Code::StoreUnavailable.error(format!(
        "The job store {} cannot be used: {why}. It was left as it is.",
        path.display()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_read_is_answered_while_a_write_waits_for_another_process() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path().into()).await.unwrap();
        let other = Connection::open(folder.path().join("ocmcp.db")).unwrap();
        other.execute_batch("BEGIN IMMEDIATE").unwrap();
        let count = || {
            store.read(|db| {
                db.query_row("SELECT count(*) FROM imports", [], |row| row.get::<_, i64>(0))
            })
        };

        let write = store.write(|db| db.execute("INSERT INTO imports VALUES ('a')", []));
        let read_then_let_go = async {
            let seen = count().await;
            other.execute_batch("COMMIT").unwrap();
            seen
        };

        assert_eq!(tokio::join!(write, read_then_let_go), (Ok(1), Ok(0)));
        assert_eq!(count().await, Ok(1));
    }

    #[test]
    fn only_a_store_on_a_local_disk_has_a_write_ahead_log() {
        let folder = tempfile::tempdir().unwrap();
        for (is_remote, mode) in [(is_on_network(folder.path()), "wal"), (true, "delete")] {
            let mut db = Connection::open(folder.path().join("ocmcp.db")).unwrap();
            assert!(prepare(&mut db, is_remote).is_ok());
            assert_eq!(
                db.pragma_query_value(None, "journal_mode", |row| row.get(0)),
                Ok(mode.to_owned())
            );
        }
    }

    #[tokio::test]
    async fn a_process_is_alive_until_its_store_is_closed() {
        let folder = tempfile::tempdir().unwrap();
        let open = async || Store::open(folder.path().into()).await.unwrap();
        let (first, second) = (open().await, open().await);
        let id = first.owner.id.clone();

        assert!(second.owner.is_alive(&id));
        drop(first);
        assert!(!second.owner.is_alive(&id));
    }
}
