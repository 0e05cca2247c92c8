//! Orders files so that related ones are adjacent: by folder, and a test beside its source.

use std::collections::HashMap;

use super::Seam;
use crate::model::change::FileDiff;
use crate::syntax::file_kind;

/// A test is compared with this many sources of its name, beyond the one in its own folder.
const MAX_NAMESAKES: usize = 16;

/// The indices of the files to review, each with the seam that comes before it.
pub fn order(files: &[FileDiff]) -> Vec<(usize, Seam)> {
    let reviewed = files
        .iter()
        .enumerate()
        .filter(|(_, file)| file.skipped.is_none());
    let names: Vec<(usize, Name)> = reviewed
        .map(|(index, file)| (index, Name::of(&file.path)))
        .collect();
    let sources = Sources::new(names.iter().map(|(_, name)| name));
    let mut placed: Vec<_> = (names.iter())
        .map(|(index, name)| {
            let head = sources.tested_by(name).unwrap_or(name);
            (
                head.folder.split('/').collect::<Vec<_>>(),
                head.stem,
                name.subject.is_some(),
                *index,
            )
        })
        .collect();
    placed.sort_unstable();
    let seams = placed
        .iter()
        .enumerate()
        .map(|(at, (folder, stem, _, index))| {
            let seam = match at.checked_sub(1).map(|before| &placed[before]) {
                Some(before) if before.0 == *folder && before.1 == *stem => Seam::File,
                Some(before) if before.0 == *folder => Seam::Family,
                _ => Seam::Folder,
            };
            (*index, seam)
        });
    seams.collect()
}

struct Name<'a> {
    folder: &'a str,
    /// The file's name up to its first dot.
    stem: &'a str,
    /// For a test, the stem of what it tests.
    subject: Option<&'a str>,
}

impl<'a> Name<'a> {
    fn of(path: &'a str) -> Self {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let stem = name
            .split('.')
            .next()
            .filter(|stem| !stem.is_empty())
            .unwrap_or(name);
        let suffixes = [
            "_test", "_tests", "_spec", "-test", "Test", "Tests", "Spec", "IT",
        ];
        let by_name = (stem.strip_prefix("test_"))
            .or_else(|| suffixes.iter().find_map(|suffix| stem.strip_suffix(suffix)));
        let is_test = file_kind(path).belongs_to_tests();
        Self {
            folder,
            stem,
            subject: is_test.then(|| by_name.unwrap_or(stem)),
        }
    }
}

#[derive(Default)]
struct Sources<'a> {
    by_place: HashMap<(&'a str, &'a str), &'a Name<'a>>,
    by_stem: HashMap<&'a str, Vec<&'a Name<'a>>>,
}

impl<'a> Sources<'a> {
    fn new(names: impl Iterator<Item = &'a Name<'a>>) -> Self {
        let mut sources = Self::default();
        for name in names.filter(|name| name.subject.is_none()) {
            sources.by_place.insert((name.folder, name.stem), name);
            sources.by_stem.entry(name.stem).or_default().push(name);
        }
        sources
    }

    /// The source of a test's name whose folders are most like the test's.
    fn tested_by(&self, test: &Name<'a>) -> Option<&'a Name<'a>> {
        let subject = test.subject?;
        let shared = |source: &&Name| {
            let in_test = |folder: &&str| test.folder.split('/').any(|other| other == *folder);
            source.folder.split('/').filter(in_test).count()
        };
        let namesake = || {
            self.by_stem
                .get(subject)?
                .iter()
                .take(MAX_NAMESAKES)
                .copied()
                .max_by_key(shared)
        };
        self.by_place
            .get(&(test.folder, subject))
            .copied()
            .or_else(namesake)
    }
}
