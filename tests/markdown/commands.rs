//! Each subcommand and flag that a page names is one that the binaries' `--help` knows.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};
use regex::Regex;

use crate::common::{CROSS_REVIEW, EVIDENCE_TRACKER, GAINSAY, Project, run};
use crate::frontmatter::fields;
use crate::pages::{self, Page, assert_none};

/// One of our binaries where a command can start, and its arguments.
static INVOCATION: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"(?:^|[|&;(]|\$ |run: )\s*(?:\w+=\S* +)*(?:\S*/(?:bin|release|debug|scripts)/)?";
    let program = r"(gainsay|cross-review|evidence-tracker|cargo run (?:--?\w+ )*--)(?:\.sh)?";
    Regex::new(&format!(r"(?m){start}{program} +((?:\S\|\S|[^|&;)\n])*)")).unwrap()
});
static FLAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|[\s\[|])(--[a-z][a-z0-9-]*)").unwrap());

fn flags(text: &str) -> BTreeSet<String> {
    FLAG.captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}

/// Code spans, frontmatter, and the code blocks that could hold commands.
fn code(page: &Page) -> Vec<String> {
    const LANGUAGES: [&str; 6] = ["", "sh", "bash", "shell", "console", "yaml"];
    let mut pieces = Vec::new();
    let mut inside = false;
    for event in page.events() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                inside = LANGUAGES.contains(&&*language);
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => inside = true,
            Event::End(TagEnd::CodeBlock) => inside = false,
            Event::Text(text) if inside => pieces.push(text.replace("\\\n", " ")),
            Event::Code(text) => pieces.push(text.to_string()),
            _ => {}
        }
    }
    pieces.extend(fields(page).unwrap_or_default().remove("allowed-tools"));
    pieces
}

struct Help {
    project: Project,
    asked: HashMap<Vec<String>, Option<String>>,
}

impl Help {
    fn new() -> Self {
        Self {
            project: Project::empty(),
            asked: HashMap::new(),
        }
    }

    /// The help of a binary and its subcommands, if there is such a command.
    fn of(&mut self, words: &[String]) -> Option<String> {
        let ask = || {
            let binary = match words[0].as_str() {
                "cross-review" => CROSS_REVIEW,
                "evidence-tracker" => EVIDENCE_TRACKER,
                _ => GAINSAY,
            };
            let ran = run(
                self.project.command(binary).args(&words[1..]).arg("--help"),
                "",
            );
            (ran.code == Some(0)).then_some(ran.stdout)
        };
        self.asked.entry(words.to_vec()).or_insert_with(ask).clone()
    }

    /// What is wrong with the invocations in a piece of code.
    fn faults(&mut self, code: &str) -> Vec<String> {
        let invocations = INVOCATION.captures_iter(code);
        invocations
            .flat_map(|found| self.fault(&found[1], &found[2]))
            .collect()
    }

    fn fault(&mut self, program: &str, arguments: &str) -> Option<String> {
        // A comment, or a second column, ends the command.
        let arguments = arguments.split(" # ").next()?.split("  ").next()?;
        let mut words = vec![program.to_owned()];
        let mut help = self.of(&words).unwrap_or_default();
        let is_name = |word: &&str| {
            word.starts_with(char::is_lowercase)
                && word.chars().all(|c| c.is_lowercase() || c == '-')
        };
        for word in arguments.split([' ', ':']).take_while(is_name) {
            if word == "help" || !help.contains("Commands:") {
                break;
            }
            words.push(word.to_owned());
            match self.of(&words) {
                Some(found) => help = found,
                None => return Some(format!("there is no `{}`", words.join(" "))),
            }
        }
        let (named, known) = (flags(arguments), flags(&help));
        let unknown = named.difference(&known).next()?;
        Some(format!("`{}` has no {unknown}", words.join(" ")))
    }

    fn every_flag(&mut self) -> BTreeSet<String> {
        let listed = Regex::new(r"(?m)^  ([a-z][a-z-]*)  ").unwrap();
        let mut known = BTreeSet::new();
        for binary in ["gainsay", "cross-review", "evidence-tracker"].map(String::from) {
            let help = self.of(std::slice::from_ref(&binary)).unwrap_or_default();
            known.extend(flags(&help));
            for subcommand in listed.captures_iter(&help) {
                let help = self.of(&[binary.clone(), subcommand[1].to_owned()]);
                known.extend(flags(&help.unwrap_or_default()));
            }
        }
        known
    }
}

#[test]
fn every_command_line_is_real() {
    let mut help = Help::new();
    let mut faults = Vec::new();
    let workflow = Page::read(Path::new("docs/examples/review.yml"));
    let mut pieces = vec![(&workflow, workflow.text.replace("\\\n", " "))];
    let pages = pages::all();
    pieces.extend(
        pages
            .iter()
            .flat_map(|page| code(page).into_iter().map(move |piece| (page, piece))),
    );
    for (page, piece) in pieces {
        faults.extend(help.faults(&piece).iter().map(|fault| page.fault(fault)));
    }
    assert_none(faults);
}

/// A slash command's arguments go to the binaries, so its flags are theirs.
#[test]
fn every_flag_of_a_slash_command_is_real() {
    let known = Help::new().every_flag();
    let mut faults = Vec::new();
    let pages = pages::all();
    for page in &pages {
        let is_prompt = !page.path.starts_with("docs") && !page.path.ends_with("README.md");
        let mut pieces = code(page);
        // In the manual, a flag by itself may be another program's.
        pieces.retain(|piece| {
            piece.starts_with("/gainsay:") || (is_prompt && piece.starts_with("--"))
        });
        pieces.extend(fields(page).unwrap_or_default().remove("argument-hint"));
        let named = flags(&pieces.join("\n"));
        faults.extend(
            named
                .difference(&known)
                .map(|flag| page.fault(format!("nothing takes {flag}"))),
        );
    }
    assert_none(faults);
}

#[test]
fn an_invented_command_or_flag_is_caught() {
    let mut help = Help::new();
    for invented in [
        "gainsay reveiw",
        "$ git diff | cross-review --louder",
        "Bash(gainsay next:*), Bash(gainsay begin:*)",
        "cargo run --release -- review --format text|json --louder",
        "NO_COLOR=1 target/release/gainsay doctor [--with agy]",
    ] {
        assert_eq!(help.faults(invented).len(), 1, "{invented}");
    }
    for real in [
        "gainsay review main --with claude | less --raw",
        "gainsay 0.1.0",
        "cd gainsay now",
    ] {
        assert_none(help.faults(real));
    }
}
