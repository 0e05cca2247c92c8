//! Reads files straight from commits, so no filter or setting alters them.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use super::repo::{checked, nul_terminated};
use super::revision::is_id;
use super::{Repo, readable};
use crate::sys::process::Ending;
use crate::sys::text;

const MAX_BLOB: usize = 256 << 20;
const BATCH_NAMES: usize = 16_384;
const WINDOW: usize = 4 << 20;

/// A blob's size, and as much of its content as was asked for.
#[derive(Debug, Clone, Copy)]
pub struct BlobStart<'a> {
    pub id: &'a str,
    pub size: usize,
    pub bytes: &'a [u8],
}

impl Repo {
    /// The content of each named blob (an id, or `COMMIT:path`), in one call. `None` where the
    /// name is not a file.
    pub fn blobs(&self, names: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<u8>>>> {
        let mut blobs = Vec::with_capacity(names.len());
        self.visit_blobs(names, MAX_BLOB, |index, blob| {
            ensure!(
                blob.is_none_or(|blob| blob.size <= MAX_BLOB),
                "{} is over the limit of {}",
                text::one_line(names[index].as_ref()),
                text::size(MAX_BLOB)
            );
            blobs.push(blob.map(|blob| blob.bytes.to_vec()));
            Ok(())
        })?;
        Ok(blobs)
    }

    /// Shows `visit` the first `keep` bytes of each named blob, in order. git is stopped whenever
    /// its output fills a window, so memory is bounded and the rest of a huge blob is never read.
    pub fn visit_blobs(
        &self,
        names: &[impl AsRef<str>],
        keep: usize,
        mut visit: impl FnMut(usize, Option<BlobStart>) -> Result<()>,
    ) -> Result<()> {
        // git would fetch each absent one by itself, and give up at the first that it cannot get.
        let mut absent = HashSet::new();
        if self.is_partial() {
            let ids = names.iter().map(AsRef::as_ref).filter(|name| is_id(name));
            absent = self.fetch_absent(ids.collect())?;
        }
        let mut done = 0;
        while done < names.len() {
            let batch = names[done..].iter().take(BATCH_NAMES);
            let batch = batch.map(|name| match name.as_ref() {
                // An empty name is reported as missing, with no attempt to fetch it.
                id if absent.contains(id) => String::new(),
                name => name.replace('\0', "?"),
            });
            let batch: Vec<String> = batch.collect();
            let command = self.git(["cat-file", "--batch", "--buffer", "-z"]);
            let command = command.stdin(nul_terminated(&batch));
            let mut finished = self.attempt(command.max_output(keep + WINDOW))?;
            if finished.ending != Ending::TooMuchOutput {
                finished = checked(finished)?;
            }
            let (before, mut rest) = (done, &finished.stdout[..]);
            for blob in batch
                .iter()
                .map_while(|name| next_blob(&mut rest, name, keep))
            {
                visit(done, blob)?;
                done += 1;
            }
            ensure!(done > before, "git cat-file printed something unexpected");
        }
        Ok(())
    }

    /// The [`readable`] text of each path in a commit, in one call. Paths start at the root, with no
    /// `./` or `../`.
    pub fn texts(&self, commit: &str, paths: &[impl AsRef<str>]) -> Result<Vec<Option<String>>> {
        let name = |path: &_| format!("{commit}:{}", AsRef::<str>::as_ref(path));
        let blobs = self.blobs(&paths.iter().map(name).collect::<Vec<_>>())?;
        let texts = blobs.into_iter().zip(paths);
        let texts = texts.map(|(blob, path)| Some(readable(path.as_ref(), &blob?)));
        Ok(texts.collect())
    }

    pub fn text_at(&self, commit: &str, path: &str) -> Result<Option<String>> {
        Ok(self.texts(commit, &[path])?.pop().flatten())
    }
}

/// Takes one answer off `cat-file --batch` output. `None` when the output ends too soon, and
/// `Some(None)` when `name` is not a file.
fn next_blob<'a>(rest: &mut &'a [u8], name: &str, keep: usize) -> Option<Option<BlobStart<'a>>> {
    let after_name = rest.strip_prefix(name.as_bytes());
    if let Some(after) = after_name.and_then(|after| after.strip_prefix(b" missing\n")) {
        *rest = after;
        return Some(None);
    }
    let (header, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
    let mut fields = str::from_utf8(header).ok()?.split_whitespace();
    let (id, kind) = (fields.next()?, fields.next()?);
    // A submodule's line has no size, and no content follows it.
    let Some(size) = fields.next() else {
        *rest = after;
        return Some(None);
    };
    let size: usize = size.parse().ok()?;
    let bytes = after.get(..size.min(keep))?;
    *rest = after.get(size + 1..).unwrap_or_default();
    Some((kind == "blob").then_some(BlobStart { id, size, bytes }))
}
