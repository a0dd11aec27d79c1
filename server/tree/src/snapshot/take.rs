//! Takes a snapshot with the help of the stat cache.

use std::path::Path;

use super::state::Snapshot;
use crate::content::Id;
use crate::error::Result;
use crate::store::{SNAPSHOTS, Store};

impl Store {
    /// Records `root` as it is now. Hold its lock from here until the last [`Snapshot::changes`].
    pub fn snapshot(&self, root: &Path) -> Result<Snapshot> {
        let project = self.project(root)?;
        let home = self.area(SNAPSHOTS).join(Id::of_path(project.top()).to_string());
        let objects = self.lease_objects(&home)?;
        let snapshot = Snapshot::take(project, &self.trees.load(&home), objects, self.limits)?;
        Ok(Snapshot { saved: Some(self.trees.save(&home, snapshot.as_cache())?), ..snapshot })
    }
}
