//! The angles that a change is read from, and which of them cannot apply to it.

use include_dir::{Dir, include_dir};

use super::mode::Mode;
use crate::model::change::{Change, FileDiff, LineKind, Status};
use crate::model::finding::Finding;
use crate::review::roles;
use crate::syntax::{is_prose, is_test_path};

static BRIEFS: Dir = include_dir!("$CARGO_MANIFEST_DIR/plugin/angles");

/// One file with at most this many changed lines is a small change.
const SMALL_LINES: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Angle {
    Correctness,
    Concurrency,
    Security,
    Contracts,
    TestCoverage,
    Conformance,
    SliceCompleteness,
    Collateral,
    ErrorHandling,
    Boundaries,
    Quality,
    Performance,
    DeadCode,
    History,
    Drift,
    Duplication,
    Seams,
    Flags,
}

use Angle::*;

const ALWAYS: [Angle; 13] = [
    Correctness,
    Concurrency,
    Security,
    Contracts,
    TestCoverage,
    Conformance,
    SliceCompleteness,
    Collateral,
    ErrorHandling,
    Boundaries,
    Quality,
    Performance,
    DeadCode,
];
const SWEEP: [Angle; 4] = [Drift, Duplication, Seams, Flags];
pub const SPEC: [Angle; 3] = [Conformance, SliceCompleteness, Collateral];

/// On a small increment, the angles of each row share one job.
const SHARING: [&[Angle]; 2] = [
    &[ErrorHandling, Boundaries],
    &[Quality, Performance, DeadCode],
];

impl Angle {
    /// Its name in reports, in the model table and among the briefs.
    pub fn name(self) -> &'static str {
        match self {
            Correctness => "correctness",
            Concurrency => "concurrency",
            Security => "security",
            Contracts => "contracts",
            TestCoverage => "test-coverage",
            Conformance => "conformance",
            SliceCompleteness => "slice-completeness",
            Collateral => "collateral",
            ErrorHandling => "error-handling",
            Boundaries => "boundaries",
            Quality => "quality",
            Performance => "performance",
            DeadCode => "dead-code",
            History => "history",
            Drift => "drift",
            Duplication => "duplication",
            Seams => "seams",
            Flags => "flags",
        }
    }

    /// The categories that its findings may have, the default first.
    pub fn categories(self) -> Vec<&'static str> {
        match self {
            TestCoverage => vec![self.name(), HOLLOW_TEST],
            SliceCompleteness => vec!["missing-layer"],
            Collateral => vec!["collateral-deletion", COLLATERAL_REVERT],
            _ => vec![self.name()],
        }
    }

    pub fn model(self) -> &'static str {
        roles::model(self.name())
    }

    pub fn brief(self) -> &'static str {
        text_of(&format!("{}.md", self.name()))
    }

    /// Whether this angle made the claim, or the claim that an amplifier drew it from.
    pub fn made(self, finding: &Finding) -> bool {
        finding.sources.iter().any(|source| source == self.name())
            || self.categories().contains(&finding.category.as_str())
    }
}

pub fn is_about_the_task(finding: &Finding) -> bool {
    SPEC.iter().any(|angle| angle.made(finding))
}

pub const COLLATERAL_REVERT: &str = "collateral-revert";
pub const HOLLOW_TEST: &str = "hollow-test";

fn text_of(name: &str) -> &'static str {
    let file = BRIEFS.get_file(name).and_then(|file| file.contents_utf8());
    file.expect("every angle and stack has its file")
}

#[derive(Debug, Default)]
pub struct Selection {
    /// The angles of each job.
    pub jobs: Vec<Vec<Angle>>,
    pub skipped: Vec<(Angle, &'static str)>,
}

pub fn select(mode: Mode, change: &Change, has_spec: bool) -> Selection {
    let files: Vec<&FileDiff> = reviewable(change).collect();
    let shares = mode == Mode::Increment && is_small(&files);
    let mut selection = Selection::default();
    for angle in of_mode(mode) {
        if let Some(why) = cannot_apply(angle, &files, has_spec) {
            selection.skipped.push((angle, why));
            continue;
        }
        let row = SHARING.iter().find(|row| shares && row.contains(&angle));
        let is_in_row = |job: &&mut Vec<Angle>| row.is_some_and(|row| row.contains(&job[0]));
        match selection.jobs.iter_mut().find(is_in_row) {
            Some(job) => job.push(angle),
            None => selection.jobs.push(vec![angle]),
        }
    }
    selection
}

fn of_mode(mode: Mode) -> Vec<Angle> {
    match mode {
        Mode::Security => vec![Concurrency, Security, Contracts],
        Mode::Sweep => [&ALWAYS[..], &SWEEP].concat(),
        Mode::Increment | Mode::BeforeMerge => [&ALWAYS[..], &[History]].concat(),
    }
}

/// Says why the kinds of file that changed rule an angle out, if they do. The code is never guessed
/// at, since a race or a slow path needs no keyword.
fn cannot_apply(angle: Angle, files: &[&FileDiff], has_spec: bool) -> Option<&'static str> {
    let only_prose = files.iter().all(|file| is_prose(&file.path));
    let nothing_ships = files
        .iter()
        .all(|file| is_prose(&file.path) || is_test_path(&file.path));
    let is_one_edit = matches!(files, [file] if edits(file) <= 1);
    match angle {
        Conformance if !has_spec => Some("no spec was found; give one with --spec FILE"),
        Collateral if !has_spec && is_one_edit => {
            Some("the change is a single edit, with no spec to hold it against")
        }
        History if files.iter().all(|file| file.status == Status::Added) => {
            Some("every file is new, and so has no history")
        }
        Concurrency | TestCoverage | ErrorHandling | Boundaries | Quality | Performance
        | DeadCode | Flags
            if only_prose =>
        {
            Some("only documents changed")
        }
        SliceCompleteness if nothing_ships && !has_spec => Some("only documents and tests changed"),
        _ => None,
    }
}

pub fn reviewable(change: &Change) -> impl Iterator<Item = &FileDiff> {
    change.files.iter().filter(|file| file.skipped.is_none())
}

fn is_small(files: &[&FileDiff]) -> bool {
    let changed = |file: &FileDiff| file.lines().filter(|l| l.kind != LineKind::Context).count();
    matches!(files, [file] if changed(file) <= SMALL_LINES)
}

/// How many separate runs of changed lines the file has.
fn edits(file: &FileDiff) -> usize {
    let changed: Vec<bool> = file.lines().map(|l| l.kind != LineKind::Context).collect();
    changed.chunk_by(|a, b| a == b).filter(|run| run[0]).count()
}

pub(super) fn extension(path: &str) -> String {
    let (_, extension) = path.rsplit_once('.').unwrap_or_default();
    extension.to_ascii_lowercase()
}

/// The example hints for the stacks that these files belong to.
pub fn hints(paths: &[String]) -> String {
    let stack = |path: &String| match &*extension(path) {
        "py" => Some("python"),
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" => Some("javascript"),
        "go" => Some("go"),
        "rs" => Some("rust"),
        "sql" => Some("sql"),
        _ => None,
    };
    let stacks: std::collections::BTreeSet<&str> = paths.iter().filter_map(stack).collect();
    let text = |stack| format!("{}\n", text_of(&format!("hints/{stack}.md")));
    stacks.into_iter().map(text).collect()
}

#[cfg(test)]
mod tests {
    use super::super::specimens::change;
    use super::*;

    #[test]
    fn every_angle_has_a_brief_and_the_model_that_its_work_needs() {
        let on_sonnet = [
            Quality,
            ErrorHandling,
            Boundaries,
            Performance,
            DeadCode,
            History,
            Flags,
        ];
        for angle in [&ALWAYS[..], &SWEEP, &[History]].concat() {
            assert!(angle.brief().starts_with("### "), "{angle:?}");
            let model = if on_sonnet.contains(&angle) {
                "sonnet"
            } else {
                "opus"
            };
            assert_eq!(angle.model(), model, "{angle:?}");
        }
    }

    #[test]
    fn only_a_small_increment_shares_jobs_and_loses_no_angle_by_it() {
        let change = change("app.py", 1, "-a\n+b\n");
        let small = select(Mode::Increment, &change, true);
        assert_eq!((small.jobs.len(), small.jobs.concat().len()), (11, 14));
        assert_eq!(select(Mode::BeforeMerge, &change, true).jobs.len(), 14);
    }

    #[test]
    fn hints_follow_the_files() {
        let all = ["a.py", "b.TSX", "c.go", "d.rs", "e.sql"].map(String::from);
        assert_eq!(hints(&all).matches("replaceable example").count(), 5);
        assert_eq!(hints(&["Makefile".to_owned()]), "");
    }
}
