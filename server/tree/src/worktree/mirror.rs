//! Copies files and links to the same place in another tree.

use std::path::Path;
use std::{fs, io};

use crate::error::{IoContext, Result, is_absent};
use crate::platform::{self, LINK_MODE};
use crate::rel_path::RelPath;
use crate::scan::Listing;

pub(super) struct Mirror<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
}

impl Mirror<'_> {
    pub fn folder(&self, listing: &Listing) -> Result<()> {
        let folder = listing.path.under(self.to);
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        platform::set_mode(&folder, listing.mode | 0o700).cannot("create", &folder)?;
        listing.files.iter().try_for_each(|(name, stamp)| {
            let path = listing.path.join(name);
            let source = path.under(self.from);
            let copied = if stamp.mode == LINK_MODE {
                self.link(&path)
            } else {
                fs::copy(&source, path.under(self.to)).map(drop)
            };
            match copied {
                Err(error) if is_absent(&error) => Ok(()),
                other => other.cannot("copy", &source),
            }
        })
    }

    /// A link that leads into the original by its full path is turned to the copy, which keeps writes there.
    pub fn link(&self, path: &RelPath) -> io::Result<()> {
        let source = path.under(self.from);
        let mut target = fs::read_link(&source)?;
        if target.is_absolute() {
            let resolved = dunce::canonicalize(&target).unwrap_or_else(|_| target.clone());
            target = resolved.strip_prefix(self.from).map_or(target, |inside| self.to.join(inside));
        }
        platform::symlink(target.as_os_str().as_encoded_bytes(), &path.under(self.to))
    }
}
