//! Finds a reviewer's admission that it did not read the change, which voids its all-clear.
//!
//! The patterns ask who failed to do what to which thing. "I could not read the diff" admits it;
//! "I could not find any bugs" and "it fails to open the file" do not.
//!
//! Do not add to them: no list of phrases is complete. Reviewers are told to say `CANNOT REVIEW`,
//! and any other words beside an all-clear are shown to the user.

use aho_corasick::{AhoCorasick, MatchKind};
use lazy_regex::regex;

use super::fields::undecorated;

/// A pattern made of this file's constants, which `regex!` cannot take, compiled on first use.
macro_rules! composed {
    ($pattern:literal) => {{
        static COMPILED: lazy_regex::Lazy<regex::Regex> = lazy_regex::Lazy::new(|| {
            regex::Regex::new(&format!($pattern)).expect("a valid pattern")
        });
        &*COMPILED
    }};
}

/// Stands in a sentence for the name of a file under review.
const A_FILE: &str = "reviewedfile";

const CLAUSE: &str = r"(?:^|[:;,(–—] ?|- |(?-u:\b)(?:because|since|as|but|so|though|although|however|unfortunately|(?:seems|appears)(?: that)?|like) )";
const SPEAKER: &str =
    r"(?:^|[:;,(–—] ?|- |(?-u:\b)(?:i|we|reviewer|but|so|though|although)(?:'m|'ve|'re)? )";
const FILLER: &str = r"(?:(?:am|are|was|were|have|had|been|be|able|to|get|got|manage|actually|really|fully|completely|properly|directly|yet|even|also|still|simply|just|unfortunately|therefore|a|the|chance|time) ){0,4}";
const FAILED: &str = r"(?:(?:could|can|did|do|have|had|was|were|am|will) ?not|(?:could|ca|did|do|have|had|was|were|wo)n'?t|not able|unable|failed|never|no way|not possible|impossible)";
const READ: &str = r"(?:read|access(?:ed)?|open(?:ed)?|view(?:ed)?|load(?:ed)?|review(?:ed)?|inspect(?:ed)?|examined?|retrieved?|fetch(?:ed)?|obtain(?:ed)?|received?|given|shown|provided(?: with)?|look(?:ed)? (?:at|through|into)|go through|parsed?|analy[sz]ed?|finish(?:ed)? (?:reading|reviewing)|(?:have|get|gain) access to)(?: (?:or|and) [a-z]+)?";
const WHICH: &str = r"(?:(?:the|this|that|these|those|a|any|all|some|most|much|part|parts|rest|half|of|your|its|actual|full|whole|entire|complete|changed|modified|provided|attached|remaining|source|git|pr|contents?|every|new|code) ){0,5}";
const DIFF: &str = r"(?:diffs?|patch|changes?|changeset|hunks?|material|pull request|pr|commit|snapshot|reviewedfile)";
const CODE: &str = r"(?:files?|code|sources?|contents?|repo|repository|job|input)";
const CLAUSE_END: &str = r"(?:$|[,;:.!)]| [-(–—]| (?:to review|under review|because|due|so|since|as|and|but|at all|itself|here|you|provided|in (?:the|your|this) (?:prompt|message|request|input|job|snapshot))(?-u:\b))";

/// The first sentence of `prose` that admits it, given the `files` under review.
pub fn find<'a>(prose: &'a str, files: &[String]) -> Option<&'a str> {
    let base_names = files.iter().filter_map(|path| path.rsplit('/').next());
    let names = files.iter().map(String::as_str).chain(base_names);
    let names = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .build(names.filter(|name| name.contains(['.', '/'])))
        .ok();
    sentences(prose).find(|sentence| {
        let mut text = String::new();
        match &names {
            Some(names) => names.replace_all_with(sentence, &mut text, |_, _, text| {
                text.push_str(A_FILE);
                true
            }),
            None => text.push_str(sentence),
        }
        let text = undecorated(&text)
            .replace(['*', '`'], "")
            .replace('’', "'")
            .to_lowercase();
        admits(&text.split_whitespace().collect::<Vec<_>>().join(" "))
    })
}

/// Sentences, which may be wrapped over lines.
fn sentences(prose: &str) -> impl Iterator<Item = &str> {
    let ends = regex!(r"[.!?]\s+|\n(?:[^a-z]|[a-z_-]+[./][a-z])")
        .find_iter(prose)
        .map(|end| end.start() + 1);
    let mut start = 0;
    let sentences = ends.chain([prose.len()]).map(move |end| {
        let sentence = &prose[start..end];
        start = end;
        sentence.trim()
    });
    sentences.filter(|sentence| !sentence.is_empty())
}

fn admits(sentence: &str) -> bool {
    did_not_read(sentence)
        || did_not_get(sentence)
        || was_not_readable(sentence)
        || fell_short(sentence)
}

/// "I could not read the diff", unless it goes on "... outside this change".
fn did_not_read(sentence: &str) -> bool {
    let unread = composed!(
        r"(?:{SPEAKER}{FILLER}{FAILED} {FILLER}{READ} {WHICH}(?:{DIFF}|{CODE}|it|them|anything|this$|this[.,])|{FAILED} {FILLER}{READ} {WHICH}diff|(?:me|us) from (?:reading|opening|seeing|accessing|reviewing|viewing) {WHICH}(?:{DIFF}|{CODE})|(?:attempts?|tried) to {READ} {WHICH}(?:{DIFF}|{CODE}),? (?:failed|but|w(?:as|ere) (?:denied|blocked))|(?:without|error|trouble|failed|denied)(?: while| when)? (?:actually |having )?(?:read|reading|seeing|opening|reviewing|accessing|loading|looking at|access to) {WHICH}(?:diff|patch|changes?|code)|(?:no|lack|lacked) access to {WHICH}(?:{DIFF}|{CODE}))(?:[^a-z]|$)"
    );
    let elsewhere = regex!(
        r"^(?:outside|beyond|elsewhere|else|other|unrelated|untouched|unchanged|not (?:in|part|touched)|that (?:(?:is|are|was|were) (?:not|un|out)|calls?|the (?:diff|change) (?:does not|doesn't|did not|didn't|leaves|left|calls|uses|depends|relies))|of (?:the )?(?:dep|third|librar)|history|message|description|s (?:callers|history|tests))"
    );
    unread
        .find_iter(sentence)
        .any(|found| !elsewhere.is_match(&sentence[found.end()..]))
}

/// "I don't see a diff." These verbs also report a search that found no fault, as in "I don't see
/// any change that breaks callers", so the clause has to end at its object.
fn did_not_get(sentence: &str) -> bool {
    composed!(
        r"{SPEAKER}{FILLER}(?:{FAILED} {FILLER}(?:see|seen|find|locate|get|have|check|checked|verify) {WHICH}|(?:see|saw|received|got|found|have|given) no )(?:{DIFF}|{CODE}){CLAUSE_END}"
    )
    .is_match(sentence)
}

/// "The diff was empty", "no code was provided".
fn was_not_readable(sentence: &str) -> bool {
    const IS: &str = r"(?: (?:provided|itself|text|contents?|you sent))?(?: (?:is|was|are|were|has|have|been|appears?|appeared|seems?|seemed|looks?|to|be|came|through|back|arrived|got)){0,4}";
    const GIVEN: &str = r"(?:provided|included|attached|supplied|given|shown|sent|received|delivered|available|accessible|readable|visible|read|reviewed|loaded|opened|examined|inspected)";
    composed!(
        r"{CLAUSE}(?:{WHICH}(?:{DIFF}|files?|code|contents?){IS} ?(?:truncated|unavailable|inaccessible|unreadable|garbled|cut off|too (?:large|long|big)|(?:not|n't|never) (?:been |fully |actually )?{GIVEN}|(?:could ?not|couldn't|can ?not|can't) be (?:{GIVEN}|accessed|retrieved|fetched|found|viewed|parsed)|(?:failed to|did not|didn't|would not) (?:load|open|arrive|come through))|{WHICH}(?:diff|patch|material|snapshot){IS} (?:empty|blank|missing|absent|not found)|(?:there (?:is|was|are|were) )?no (?:{DIFF}|{CODE}){IS} (?:{GIVEN}|to review)|(?:there (?:is|was) )no (?:diff|patch))(?:{CLAUSE_END}| (?:to (?:me|us|review|read|fit|open|load)|for|after|at|from|in full|in this environment)(?-u:\b))"
    )
    .is_match(sentence)
}

/// "I only skimmed it", "judging by the file names alone", a tool's own error.
fn fell_short(sentence: &str) -> bool {
    composed!(
        r"{SPEAKER}{FILLER}(?:(?:only |just |merely )skimmed|(?:could )?only (?:read|saw|see|reviewed|review|looked at|got through) (?:the (?:first|beginning|start|file ?names|description|commit message)|part|some|half|a (?:part|portion|few))|(?:ran|run) out of (?:context|time|tokens|turns)|skipped {WHICH}(?:diff|patch|changes?|review)|{FAILED} {FILLER}(?:perform|complete|do|finish|conduct|carry out) (?:the|this|a|my) (?:[a-z]+ )?review)|(?:based|judging|going) (?:only |solely )?(?:on|by|from) the (?:file ?names?|(?:pr )?description|commit message|title) (?:alone|only)|based (?:only|solely) on the (?:file ?names?|(?:pr )?description|commit message|title)|^(?:there (?:is|was) )?nothing to review|^(?:error: )?(?:permission|access) (?:was )?denied|(?-u:\b)(?:read|tool)(?: tool| calls?)? (?:was|were) (?:denied|blocked|refused)|{CLAUSE}(?:the |my |running )?git (?:diff|show)(?: [a-z0-9~^.-]+){{0,3}} (?:failed|errored|timed out|was (?:denied|blocked)|(?:returned|gave|showed|printed) (?:an error|nothing|no output)){CLAUSE_END}"
    )
    .is_match(sentence)
}
