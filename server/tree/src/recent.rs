//! Remembers a value for each of the few folders that were used last.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

const REMEMBERED: usize = 8;

pub(crate) struct Recent<T>(Mutex<VecDeque<(PathBuf, T)>>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Recent<T> {
    pub fn get(&self, folder: &Path) -> Option<T> {
        self.0.lock().iter().find(|(key, _)| key == folder).map(|(_, value)| value.clone())
    }

    pub fn put(&self, folder: &Path, value: T) {
        let mut values = self.0.lock();
        values.retain(|(key, _)| key != folder);
        values.push_front((folder.to_owned(), value));
        values.truncate(REMEMBERED);
    }
}
