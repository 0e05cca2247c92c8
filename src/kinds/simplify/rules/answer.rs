//! The simplifier's answer as it was written. Nothing here is checked yet.

use std::sync::LazyLock;

use regex::Regex;

use super::regex;
use crate::contract::blocks::{self, Block};
use crate::contract::fields::{Fields, Labels, field_of, undecorated};
use crate::review::outcome::ALL_CLEAR;

#[rustfmt::skip]
const LABELS: &Labels = &[
    ("quote", &["quote", "code"]),
    ("summary", &["summary", "title", "what"]),
    ("existed", &["existed for", "exists for", "reason", "reason for existing", "why it exists",
        "why it existed", "existed because", "purpose", "fence"]),
    ("safe", &["safe because", "safe", "why safe", "why it is safe", "why it can go"]),
    ("replacement", &["replace with", "replacement", "with", "new", "after"]),
    ("concerns", &["concerns", "mixed concerns", "concerns mixed", "guess"]),
];

static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?x) ^ (?<kind> REMOVE | REMOVAL | Remove | SIMPLIFY | REPLACE | ALSO | Also | LONG | Long | FLAG )
          (?: \s*\#?[0-9]+ )? [*_`]* (?: : | \s ) [\s*`]*
          (?<path> [^`*]+? )
          (?: :L?(?<first>[0-9]{1,9}) (?: \s*[-–]\s*L?(?<last>[0-9]{1,9}) )? (?: [\s*`:]+ (?<tail>.*) )? )?
          [\s*`]* $",
    )
});

/// Lines as the model cited them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cited {
    pub path: String,
    pub first: Option<u32>,
    pub last: Option<u32>,
    pub quote: Option<String>,
    /// Empty to delete the lines.
    pub replacement: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Written {
    pub at: Cited,
    pub also: Vec<Cited>,
    pub summary: Option<String>,
    pub existed_for: Option<String>,
    pub safe_because: Option<String>,
}

#[derive(Debug, Default)]
pub struct Answer {
    pub removals: Vec<Written>,
    /// What is guessed to be mixed in a long file or function.
    pub guesses: Vec<(Cited, String)>,
    /// All else that it says, for the ordinary contract to judge.
    pub rest: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Remove,
    Also,
    Long,
}

struct Record<'a> {
    kind: Kind,
    at: Cited,
    tail: Option<String>,
    body: Vec<Block<'a>>,
}

impl Answer {
    pub fn parse(text: &str) -> Self {
        let mut answer = Self::default();
        let mut open: Option<Record> = None;
        let opens = |line: &str| header(line).is_some() || is_the_contracts(line);
        for block in blocks::scan(text, &opens) {
            if let Block::Text(line) = block
                && opens(line)
            {
                answer.add(std::mem::replace(&mut open, header(line)));
                if open.is_some() {
                    continue;
                }
            }
            match (&mut open, block) {
                (Some(record), block) => record.body.push(block),
                (None, Block::Text(line) | Block::Quoted(line)) => {
                    answer.rest += &(line.replace("NOTHING TO SIMPLIFY", ALL_CLEAR) + "\n");
                }
                (None, Block::Fenced(_)) => {}
            }
        }
        answer.add(open);
        answer
    }

    fn add(&mut self, record: Option<Record>) {
        let Some(record) = record else { return };
        let fields = Fields::gather(&record.body, LABELS);
        let prose = |text: String| Vec::from_iter(text.split_whitespace()).join(" ");
        let said = |name| fields.get(name).map(prose);
        let at = Cited {
            quote: fields.get("quote"),
            replacement: replacement(&record.body),
            ..record.at
        };
        match (record.kind, self.removals.last_mut()) {
            (Kind::Long, _) => {
                let loose = Some(fields.loose.join(" ")).filter(|text| !text.is_empty());
                let guess = said("concerns").or(record.tail).or(loose.map(prose));
                self.guesses.extend(guess.map(|guess| (at, guess)));
            }
            (Kind::Also, Some(removal)) => {
                removal.also.push(at);
                removal.summary = removal.summary.take().or(said("summary"));
                removal.existed_for = removal.existed_for.take().or(said("existed"));
                removal.safe_because = removal.safe_because.take().or(said("safe"));
            }
            _ => self.removals.push(Written {
                at,
                also: Vec::new(),
                summary: said("summary").or(record.tail),
                existed_for: said("existed"),
                safe_because: said("safe"),
            }),
        }
    }
}

fn header(line: &str) -> Option<Record<'static>> {
    let found = HEADER.captures(undecorated(line))?;
    let number = |name| found.name(name)?.as_str().parse().ok();
    let (word, path) = (&found["kind"], found["path"].trim());
    // The same words open sentences: "Also see src/a.py:3", "Remove it."
    let shouted = !word.contains(char::is_lowercase);
    let is_one_path = !path.contains(' ') && path.contains(['.', '/']) && !path.ends_with('.');
    if !(is_one_path || shouted && number("first").is_some()) {
        return None;
    }
    let kind = match &*word.to_uppercase() {
        "ALSO" => Kind::Also,
        "LONG" | "FLAG" => Kind::Long,
        _ => Kind::Remove,
    };
    let tail = found.name("tail").map(|tail| tail.as_str());
    let tail = tail.map(|tail| tail.trim_matches([' ', '-', '–', '—']).to_owned());
    Some(Record {
        kind,
        at: Cited {
            path: path.to_owned(),
            first: number("first"),
            last: number("last"),
            ..Cited::default()
        },
        tail: tail.filter(|tail| !tail.is_empty()),
        body: Vec::new(),
    })
}

fn is_the_contracts(line: &str) -> bool {
    let openings = [ALL_CLEAR, "NOTHING TO SIMPLIFY", "DEFECT", "VULNERABILITY"];
    openings
        .iter()
        .any(|word| undecorated(line).starts_with(word))
}

/// Read apart from the other fields, which lose their indentation.
fn replacement(body: &[Block]) -> Vec<String> {
    static NOTHING: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"(?i)^(?:\(?(?:nothing|none|n/a|empty|delete(?: (?:it|them|(?:the|these|those) lines?))?)(?:[.)]*|[,;] .*| [(–—-].*))?$",
        )
    });
    let label = |block: &Block| match block {
        Block::Text(line) => field_of(line, LABELS).map(|(name, value)| (name, value.to_owned())),
        _ => None,
    };
    let mut from_label = body
        .iter()
        .skip_while(|block| !matches!(label(block), Some(("replacement", _))));
    let Some((_, inline)) = from_label.next().and_then(label) else {
        return Vec::new();
    };
    let mut bare = Vec::new();
    for block in from_label.take_while(|block| label(block).is_none()) {
        match block {
            Block::Fenced(lines) => return lines.iter().map(|&line| line.to_owned()).collect(),
            Block::Text(line) | Block::Quoted(line) => bare.push((*line).to_owned()),
        }
    }
    if !inline.is_empty() {
        bare = vec![inline.trim_matches('`').to_owned()];
    }
    bare.retain(|line| !line.trim().is_empty());
    match &bare[..] {
        [only] if only.trim() != "None" && NOTHING.is_match(only.trim()) => Vec::new(),
        _ => bare,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_in_the_job_reads_back() {
        let form = include_str!("../../../../plugin/simplify.md");
        let example = form.split("````").nth(1).unwrap();
        let [plain, inlined] = Answer::parse(example).removals.try_into().unwrap();
        assert_eq!((plain.at.first, plain.at.last), (Some(12), Some(20)));
        assert!(plain.at.replacement.is_empty() && plain.existed_for.is_some());
        assert!(inlined.at.replacement.is_empty());
        assert_eq!(inlined.also[0].replacement, ["    return json.loads(text)"]);
    }

    #[test]
    fn dressing_and_closing_remarks_change_nothing() {
        let answer = Answer::parse(
            "Two things.\r\n\r\n### 1. **REMOVE:** `a b.py:3–4` — unused\r\n- **Reason:** for v1\r\n\
             Replace with: nothing\r\n\r\nAlso see a.py:3\r\nLONG: big.py\r\nConcerns: a; b\r\n",
        );
        let [removal] = answer.removals.try_into().unwrap();
        assert_eq!((&*removal.at.path, removal.at.last), ("a b.py", Some(4)));
        assert_eq!(removal.summary.as_deref(), Some("unused"));
        assert_eq!(removal.existed_for.as_deref(), Some("for v1"));
        assert!(removal.also.is_empty() && removal.at.replacement.is_empty());
        assert_eq!(answer.guesses[0].1, "a; b");
    }

    #[test]
    fn code_that_starts_like_a_word_for_nothing_is_a_replacement() {
        let of = |line| replacement(&[Block::Text(line)]);
        assert_eq!(
            of("Replace with: delete cache[key];"),
            ["delete cache[key];"]
        );
        assert!(of("Replace with: nothing (the lines go)").is_empty());
    }
}
