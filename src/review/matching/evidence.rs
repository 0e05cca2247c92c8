//! The parts of a claim that are code, and so stay the same when it is reworded.

use lazy_regex::regex;

use super::anchor::line_hash;
use crate::sys::text::fingerprint;

/// A call with literal arguments and nothing else set up, such as `page([1, 2], 0, 1)`.
#[derive(Debug, PartialEq, Eq)]
pub struct Observation {
    pub call: String,
    /// The literal or the error that comes of it, if the claim gives one.
    pub result: Option<String>,
    /// Whether two faults would hardly both give that. They often give `None` or one error, and a
    /// method's result hangs on state that the call does not show.
    pub is_telling: bool,
}

impl Observation {
    /// `actual` supplies the result when the reproducer is the call alone.
    pub fn read(reproducer: &str, actual: Option<&str>) -> Option<Self> {
        let opening = regex!(r"^(?i:(?:call|calling|run|running) )?([\w.:]+)\(");
        let condition = regex!(
            r"\b(?:when|if|after|before|with|once|while|unless|then|twice|again|on|under)\b"
        );
        let text = undressed(reproducer);
        let opening = opening.captures(&text)?;
        let (name, inside) = (&opening[1], &text[opening[0].len()..]);
        let (arguments, rest) = until_closed(inside)?;
        if !is_literal(arguments) || condition.is_match(rest) {
            return None;
        }
        let result = match rest {
            "" => result_in(&undressed(actual.unwrap_or_default())),
            // Anything else may be more of the input, as in `Pager([1]).page(2)`.
            rest => Some(result_in(rest)?),
        };
        let is_telling = |value: &String| {
            value.starts_with(|c: char| !c.is_alphabetic())
                && value.contains(|c: char| c.is_alphanumeric() && !matches!(c, '0' | '1'))
        };
        Some(Self {
            call: spelling(&format!("{name}({arguments})")),
            is_telling: !name.contains('.') && result.as_ref().is_some_and(is_telling),
            result: result.as_deref().map(spelling),
        })
    }
}

fn undressed(text: &str) -> String {
    let backtick = regex!(r#"("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|`"#);
    let text = backtick.replace_all(text.trim().trim_end_matches('.'), "$1");
    text.into_owned()
}

/// What comes before the parenthesis that closes an open one, and what comes after it.
fn until_closed(text: &str) -> Option<(&str, &str)> {
    let bracket = regex!(r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[()]"#);
    let mut depth = 1;
    let close = bracket.find_iter(text).find(|found| {
        depth += i32::from(found.as_str() == "(") - i32::from(found.as_str() == ")");
        depth == 0
    })?;
    Some((&text[..close.start()], &text[close.end()..]))
}

/// A variable could hold anything. Constructors and keywords are only names for what follows.
fn is_literal(code: &str) -> bool {
    let fixed = regex!(
        r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+[(=:!]|\b(?:\d\w*|(?i:none|null|nil|undefined|true|false|nan))\b"#
    );
    let unknown = fixed.replace_all(code, "");
    !code.is_empty() && !unknown.contains(char::is_alphabetic) && !unknown.contains("...")
}

/// What happens, and never what should: two bugs can break one expectation.
fn result_in(text: &str) -> Option<String> {
    let result = regex!(
        r"(?x) ^ \s* (?i: (?:it|now|currently|actually) \s)*
            (?i: (?:returns|gives|yields|produces|evaluates\ to|results\ in|raises|throws) \s | -> | => | →)
            \s* (?:an?\ )? (.+?)
            (?: [,;]? \s \(? (?:but\ )? (?:instead\ of|rather\ than|not|expected|should) \b .* )? $"
    );
    let error = regex!(r"^\w+(?:Error|Exception)$");
    let value = result.captures(text)?[1].to_owned();
    (is_literal(&value) || error.is_match(&value)).then_some(value)
}

/// The same for either kind of quote and any spacing.
fn spelling(code: &str) -> String {
    let single = regex!(r#"("(?:\\.|[^"\\])*")|'([^'"\\]*)'"#);
    let doubled = |found: &regex::Captures| match found.get(2) {
        Some(text) => format!("\"{}\"", text.as_str()),
        None => found[0].to_owned(),
    };
    line_hash(&single.replace_all(code, doubled))
}

/// A hash of what a test does, whatever it is called and however it is commented. A file of
/// several tests can serve several findings, so its hash takes in `claim`.
pub fn test_hash(code: &str, claim: &[&str]) -> Option<String> {
    let case = regex!(
        r#"(?m)\b(?:def|func) [Tt]est\w*|#\[[\w:]*test\]\s*(?:async )?fn \w+|^\s*(?:it|test)\(\s*(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"#
    );
    // The first line is a comment with the test's path.
    let (_, body) = code.split_once('\n')?;
    let is_shared = case.find_iter(body).count() > 1;
    let lines = line_hashes(&case.replace_all(body, "test"));
    let claim = if is_shared { claim } else { &[] };
    (!lines.is_empty()).then(|| fingerprint(&[&[&*lines], claim].concat()))
}

/// From the first string that may span lines, everything counts: it may be the test's input.
fn line_hashes(code: &str) -> String {
    let aside = regex!(r"^(?:(?:# |//).*|class \w+\((?:unittest\.)?TestCase\):)?$");
    let docstring = regex!(r#"(\btest\(.*:)\s*\n\s*""".*""""#);
    let quote = regex!(r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(["'`]|r#+"|<<)"#);
    let code = docstring.replace_all(code, "$1");
    let mut lines = code.lines();
    let mut hashes = String::new();
    for line in lines.by_ref().filter(|line| !aside.is_match(line.trim())) {
        hashes += &line_hash(line);
        if quote
            .captures_iter(line)
            .any(|found| found.get(1).is_some())
        {
            break;
        }
    }
    hashes.extend(lines.map(|line| fingerprint(&[line])));
    hashes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_and_its_result_are_read_however_they_are_put() {
        let plain = Observation::read("cut(['a)', 2], n=1) returns ['a)']", None);
        assert!(plain.as_ref().is_some_and(|seen| seen.is_telling));
        for (reproducer, actual) in [
            ("`cut([\"a)\",2], n=1)` → `[\"a)\"]` instead of `[]`", None),
            (
                "Calling cut(['a)', 2], n=1) gives ['a)'], expected [].",
                None,
            ),
            ("cut(['a)', 2], n=1)", Some("It returns ['a)'].")),
        ] {
            assert_eq!(Observation::read(reproducer, actual), plain, "{reproducer}");
        }
    }

    #[test]
    fn what_hangs_on_something_unshown_is_no_observation() {
        for reproducer in [
            "get(key) returns 7",
            "load() returns 7",
            "get([1, ...]) returns 7",
            "put(1); get(1) returns 7",
            "with a cold cache, get(1) returns 7",
            "get(1) returns 7 instead of 8 after a restart",
            "get(1) should return 7",
            "get(1) == 7",
        ] {
            let seen = Observation::read(reproducer, None);
            assert_eq!(seen.and_then(|seen| seen.result), None, "{reproducer}");
        }
    }

    /// Stored dismissals hold this hash, so a change to it needs a migration.
    #[test]
    fn a_tests_hash_is_the_same_in_every_release() {
        let code = "# t.py\ndef test_a():\n    # Why.\n    f(1)\n    g(\"\"\"\n# A\n\"\"\")";
        assert_eq!(test_hash(code, &[]).as_deref(), Some("c2fa8e6dc747"));
    }

    #[test]
    fn a_test_is_known_by_what_it_does_unless_it_serves_several_claims() {
        let hash = |body: &str, claim| test_hash(&format!("# t.py\n{body}"), &[claim]);
        for (one, renamed) in [
            ("def test_a():\n f(1)", "def test_b():\n # Why.\n\n f( 1 )"),
            ("#[test]\nfn a() { f(1) }", "#[test]\nfn b() { f(1) }"),
            ("test('a', () => f(1))", "it(\"b\", () => f(1))"),
        ] {
            assert_eq!(hash(one, "x"), hash(renamed, "y"), "{one}");
            assert_ne!(hash(one, "x"), hash(&one.replace('1', "2"), "x"));
            let two = format!("{one}\n{renamed}");
            assert_ne!(hash(&two, "x"), hash(&two, "y"), "{one}");
        }
        assert_ne!(hash("f(' ')", "x"), hash("f('')", "x"));
        let documented = "def test_b():\n \"\"\"It's why.\"\"\"\n f(1)";
        assert_eq!(hash(documented, "x"), hash("def test_a():\n f(1)", "x"));
        for input in [
            "f(\"\"\"\n# A\n\"\"\")",
            "f(`\n// A\n`)",
            "f(\n\"\"\"A\"\"\"\n)",
            "f <<END\n# A\nEND",
        ] {
            assert_ne!(hash(input, "x"), hash(&input.replace('A', "B"), "x"));
        }
    }
}
