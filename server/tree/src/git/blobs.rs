//! Streams file content out of a repository.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::Stdio;

use super::repo::{Repo, command};
use crate::content::Version;
use crate::error::Result;
use crate::objects::Objects;

impl Repo {
    /// Copies blobs into `objects`, and skips those that git no longer has.
    pub fn copy_blobs(&self, wanted: &[Version], objects: &Objects) -> Result<()> {
        let names: Vec<_> =
            wanted.iter().map(|version| version.id.to_string().into_bytes()).collect();
        self.read_blobs(&names, |_, _, content| objects.put_stream(content, 0).map(drop))
    }

    /// Calls `found` with the position, size and content of each of `names` that is a blob. Without git there are none.
    pub fn read_blobs(
        &self,
        names: &[Vec<u8>],
        mut found: impl FnMut(usize, u64, &mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let mut git = command(&self.top, &self.top);
        git.args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let Ok(mut child) = git.spawn() else { return Ok(()) };
        let (Some(mut input), Some(output)) = (child.stdin.take(), child.stdout.take()) else {
            unreachable!("both streams are piped")
        };
        let outcome = std::thread::scope(|threads| {
            threads.spawn(move || {
                names.iter().try_for_each(|name| input.write_all(&[name, &b"\n"[..]].concat()))
            });
            let mut output = BufReader::new(output);
            for at in 0..names.len() {
                let Some((is_blob, size)) = next_header(&mut output) else { continue };
                let mut content = output.by_ref().take(size);
                if is_blob {
                    found(at, size, &mut content)?;
                }
                // The content is followed by a line break.
                content.set_limit(content.limit() + 1);
                let _ = io::copy(&mut content, &mut io::sink());
            }
            Ok(())
        });
        let _ = child.wait();
        outcome
    }
}

/// Whether the next object is a blob, and its size. `None` when git does not have it.
fn next_header(output: &mut impl BufRead) -> Option<(bool, u64)> {
    let mut header = Vec::new();
    output.read_until(b'\n', &mut header).ok()?;
    let mut words = str::from_utf8(&header).ok()?.split_whitespace().rev();
    let size = words.next()?.parse().ok()?;
    Some((words.next()? == "blob", size))
}
