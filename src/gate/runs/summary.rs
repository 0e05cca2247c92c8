//! Reads what a test runner says of its run.
//!
//! A line may start with a launcher's label, such as `web-1 | `, `api:test: ` or `[INFO] `.

use std::cell::OnceCell;
use std::path::Path;

use lazy_regex::{BytesRegex, Lazy, bytes_lazy_regex, bytes_regex};

use crate::gate::files;
use crate::sys::text::without_colour;

/// One way in which runners sum up a whole run in which tests passed.
pub struct Format {
    /// Text that every such summary holds. It spares compiling the pattern.
    cue: &'static str,
    /// Captures as `ran` the number of tests, as `all` a number that includes skipped ones, or as
    /// `node` one that includes files.
    passed: Lazy<BytesRegex>,
    /// What the same runners print in its place after a failure.
    pub failing: &'static [&'static str],
}

static FORMATS: [Format; 13] = [
    // pytest, playwright, mocha, ava, bun
    Format {
        cue: " pass",
        passed: bytes_lazy_regex!(
            r"(?mx-u)(?:^|[:|\]]\ )[\ =]*(?<ran>\d+)\ (?:tests?\ )?pass(?:ed|ing)?
              (?:,\ \d+\ (?:skipped|deselected|xfailed|xpassed|warnings?|rerun|subtests\ passed))*
              (?:\ in\ \d.*|\ \(\d.*\))?[\ =]*$"
        ),
        failing: &["1 failed in 0.1s", "  1 failing", " 1 fail"],
    },
    // jest, vitest
    Format {
        cue: "Tests",
        passed: bytes_lazy_regex!(r"(?m-u)\bTests:? +(?:\d+ \w+, )*(?<ran>\d+) passed.*"),
        failing: &[
            "Tests:       1 failed, 1 total",
            "      Tests  1 failed (1)",
        ],
    },
    // cargo, nextest, deno
    Format {
        cue: " passed",
        passed: bytes_lazy_regex!(
            r"(?m-u)(?:test result: ok\.|\d tests? run:|^ok \|) (?<ran>\d+) passed.*"
        ),
        failing: &["test result: FAILED. 1 failed"],
    },
    // node --test, tape
    Format {
        cue: " pass ",
        passed: bytes_lazy_regex!(r"(?m-u)(?:^|[:|\]] )(?:#|\xE2\x84\xB9) pass +(?<node>\d+)$"),
        failing: &["# fail 1", "ℹ fail 1"],
    },
    // go
    Format {
        cue: "ok  ",
        passed: bytes_lazy_regex!(
            r"(?m-u)(?:^|[:|\]] )ok  +\s\S+\s+(?:[\d.]+s|\(cached\))(?:\s+coverage[^\[\n]*)?$"
        ),
        failing: &["FAIL"],
    },
    // unittest, Django
    Format {
        cue: "Ran ",
        passed: bytes_lazy_regex!(r"(?m-u)\bRan (?<all>\d+) tests? in .*\n(?:.*\n)?.*\bOK\b.*"),
        failing: &["FAILED (failures=1)"],
    },
    // RSpec, minitest, mix, jasmine, bats, lein, XCTest
    Format {
        cue: " 0 failures",
        passed: bytes_lazy_regex!(
            r"(?mx-u)\b(?<all>\d+)\ (?:examples?|specs?|tests?|runs?)
              (?:,\ |\ containing\ \d+\ assertions\.\n)(?:\d+\ assertions?,\ )?
              (?:with\ (?:\d+\ tests?\ skipped\ and\ )?)?0\ failures.*"
        ),
        failing: &["1 example, 1 failure", "1 runs, 1 assertions, 1 failures"],
    },
    // Maven's total. The line for one class goes on with its time.
    Format {
        cue: "Tests run: ",
        passed: bytes_lazy_regex!(
            r"(?m-u)Tests run: (?<all>\d+), Failures: 0(?:, (?:Errors|Skipped|Flakes): \d+)*$"
        ),
        failing: &["[ERROR] Tests run: 1, Failures: 1"],
    },
    // Gradle
    Format {
        cue: "BUILD SUCCESSFUL",
        passed: bytes_lazy_regex!(r"(?m-u)> Task \S*(?::test|Test)$(?s:.)*?BUILD SUCCESSFUL"),
        failing: &["BUILD FAILED in 1s"],
    },
    // dotnet
    Format {
        cue: "Passed!",
        passed: bytes_lazy_regex!(r"(?m-u)Passed! +- Failed: +0, Passed: +(?<ran>\d+).*"),
        failing: &["Failed!  - Failed: 1"],
    },
    // PHPUnit
    Format {
        cue: "OK",
        passed: bytes_lazy_regex!(r"(?m-u)\bOK(?: \(|, but .*\nTests: )(?<all>\d+)(?: test|,).*"),
        failing: &["FAILURES!"],
    },
    // CTest
    Format {
        cue: "100% tests passed",
        passed: bytes_lazy_regex!(
            r"(?m-u)100% tests passed(?:, 0 tests failed)? out of (?<ran>\d+)"
        ),
        failing: &["0% tests passed, 1 tests failed out of 1"],
    },
    // gotestsum, prove, dart
    Format {
        cue: " tests",
        passed: bytes_lazy_regex!(
            r"(?mx-u)^DONE\ (?<all>\d+)\ tests.*
              | All\ tests\ successful\.\n.*Tests=(?<ran>\d+),
              | \+[1-9]\d*(?:\ ~\d+)?:\ All\ tests\ passed"
        ),
        failing: &["Result: FAIL", "Some tests failed."],
    },
];

pub struct Summary {
    text: String,
    /// The format of each complete summary in which a real test passed.
    pub passes: Vec<&'static Format>,
    /// The first of those summaries.
    first: String,
    /// There was a complete summary in which none did.
    is_hollow: bool,
    failure: OnceCell<bool>,
    alarm: OnceCell<bool>,
}

impl Summary {
    /// Reads the output of a run in `dir`.
    pub fn of(output: &str, dir: &Path) -> Self {
        let mut summary = Self {
            text: without_colour(&output.replace("\r\n", "\n").replace('\t', " ")),
            passes: Vec::new(),
            first: String::new(),
            is_hollow: false,
            failure: OnceCell::new(),
            alarm: OnceCell::new(),
        };
        let text = &summary.text;
        for format in FORMATS.iter().filter(|format| text.contains(format.cue)) {
            for found in format.passed.captures_iter(text.as_bytes()) {
                let ran = match (found.name("node"), found.name("ran"), found.name("all")) {
                    (Some(ran), ..) => {
                        number(ran.as_bytes()).saturating_sub(files_without_tests(text, dir))
                    }
                    (_, Some(ran), _) => number(ran.as_bytes()),
                    (.., Some(all)) => number(all.as_bytes()).saturating_sub(skipped(&found[0])),
                    _ => 1,
                };
                if ran == 0 {
                    summary.is_hollow = true;
                    continue;
                }
                if summary.passes.is_empty() {
                    summary.first = String::from_utf8_lossy(&found[0]).trim().to_owned();
                }
                summary.passes.push(format);
            }
        }
        summary
    }

    fn says(&self, pattern: &BytesRegex) -> bool {
        pattern.is_match(self.text.as_bytes())
    }

    /// Whether the summary is more than a piece of the command `line` itself.
    pub fn is_beyond(&self, line: &str) -> bool {
        self.first.is_empty() || !line.replace("\\n", "\n").contains(&self.first)
    }

    /// Whether any test is seen to pass, with or without a summary of the whole run.
    pub fn has_a_pass(&self) -> bool {
        !self.passes.is_empty()
            || !self.is_hollow
                && self.says(bytes_regex!(
                    r"(?mx-u)\b[1-9]\d*\ (?:tests?\ )?(?:passed|passing)\b | \b[Pp]assed:\ +[1-9]
                      | ^\s*---\ PASS: | ^>\ Task\ \S*(?::test|Test)$ | Tests\ run:\ [1-9].*Skipped:\ 0
                      | ^ok\ [1-9](?:[^\#\n]|\#\ ?[^sS\ \n])*$ | Executed\ [1-9]\d*\ of
                      | ^[.sx]*\.[.sx]*\ +\[100%\]$"
                ))
    }

    /// Whether a runner reports that a test failed.
    pub fn has_failure(&self) -> bool {
        *self.failure.get_or_init(|| self.find_failure())
    }

    fn find_failure(&self) -> bool {
        let cues = [
            "fail",
            "Fail",
            "FAIL",
            "error",
            "Error",
            "ERROR",
            "cancelled",
        ];
        cues.iter().any(|cue| self.text.contains(cue))
            && self.says(bytes_regex!(
                r"(?mx-u)(?:^|[:|\]]\ )[\ =]*(?:
                    (?:(?:Test\ Files|Tests)\ +)?(?:\d+\ [a-z\ ]+[,;]\ )*
                      [1-9]\d*\ (?:tests?\ )?fail(?:ed|ing|ures?)?(?:$|[,;]|\ [|(]|\ in\ \d)
                  | (?:\d+\ [a-z\ ]+,\ )+[1-9]\d*\ errors?\b
                  | (?:Errors\ +[1-9]\d*\ errors?$|[1-9]\d*\ errors?\ in\ [\d.]+s)
                  | (?:\#|\xE2\x84\xB9)\ (?:fail|cancelled)\ +[1-9]
                  | (?:---\ )?FAIL(?::\ Test|$|\ +\S+\ +[\[\d]) | FAILED\ [(|] | FAILURES! | ERRORS!
                  | Failed!\ +- | Result:\ FAIL | Some\ tests\ failed
                )
                | test\ result:\ FAILED | Tests\ run:\ \d+,.*(?:Failures|Errors):\ [1-9]
                | >\ Task\ \S*(?::test|Test)\ FAILED | \b[1-9]\d*\ tests\ failed\ out\ of
                | (?:DONE|Executed)\ \d+\ tests?,.*\b[1-9]\d*\ (?:failure|error)"
            ))
    }

    /// Whether a runner, or what started it, says that the run as a whole went wrong.
    pub fn has_alarm(&self) -> bool {
        *self.alarm.get_or_init(|| self.find_alarm())
    }

    fn find_alarm(&self) -> bool {
        self.says(bytes_regex!(
            r"(?mx-u)make(?:\[\d+\])?:\ \*\*\* | npm\ (?:ERR!|error) | ELIFECYCLE | ERR_PNPM
              | error\ Command\ failed | BUILD\ FAIL | ERROR:?\ +(?:run|task)\ failed | Failed\ tasks:
              | ^error:\ (?:test\ failed|could\ not\ compile|\d+\ targets?\ failed|Recipe)
              | (?:^|[:|\]]\ )\ ?FAIL\b | KeyboardInterrupt | evaluation\ failed
              | ^not\ ok\ [^\#\n]*$ | (?i:coverage).*(?:not\ met|does\ not\ meet)"
        ))
    }

    /// Whether an assertion failed. mocha prints those after its summary, so `tail` shows only them.
    pub fn has_failed_assertion(&self) -> bool {
        self.text.contains("AssertionError")
    }

    /// Whether a failed run failed because there is no such runner, or nothing for it to run.
    pub fn lacks_a_suite(&self) -> bool {
        self.says(bytes_regex!(
            r"(?imx-u)\bno\ tests?\ (?:ran|found|specified|files\ found|were) | Missing\ script
              | No\ rule\ to\ make\ target | :\ (?:command\ )?not\ found$ | No\ module\ named\ pytest"
        ))
    }

    pub fn is_cached(&self) -> bool {
        self.text.contains("> Task ")
            && self.says(bytes_regex!(
                r"(?m-u)> Task \S*(?::test|Test) (?:UP-TO-DATE|FROM-CACHE)$"
            ))
    }

    /// Whether the output says that no test ran, or shows a script that can have run none.
    pub fn says_none_ran(&self) -> bool {
        self.is_hollow
            || self.says(bytes_regex!(
                r"(?imx-u)\b0\ (?:tests?|passed|passing|examples|specs|runs)\b | \bno\ tests?\b
                  | \btests(?:\ run:)?\ 0\b | \b\d+\ skipped\b | \bskipped[=:]\ ?[1-9] | ^ok\ .*\#\ skip
                  | Tests\ are\ skipped | >\ Task\ \S*:test\ (?:NO-SOURCE|SKIPPED)
                  | Nothing\ to\ be\ done | ^make.*is\ up\ to\ date
                  | ^[>$]\ (?:echo\ [^&;|\n]*(?:&&\ exit\ 0)?|true|exit\ 0)$"
            ))
    }
}

fn number(digits: &[u8]) -> u64 {
    String::from_utf8_lossy(digits).parse().unwrap_or(u64::MAX)
}

/// How many of the tests that one summary counts were skipped.
fn skipped(summary: &[u8]) -> u64 {
    let counts = bytes_regex!(
        r"(?-u)(?:,|with) (\d+) (?:tests? )?(?:skip|pending|excluded)|(?:Skipped: |skipped=)(\d+)"
    );
    let mut total = 0_u64;
    for found in counts.captures_iter(summary) {
        let digits = found.get(1).or(found.get(2));
        total = total.saturating_add(digits.map_or(0, |digits| number(digits.as_bytes())));
    }
    total
}

/// How many of Node's passes are files that check nothing. It counts a file that defines no test
/// as one passing test, named after the file.
fn files_without_tests(output: &str, dir: &Path) -> u64 {
    const READ_BYTES: u64 = 64 << 10;
    let named_after_a_file =
        bytes_regex!(r"(?m-u)^(?:ok \d+ -|\xE2\x9C\x94) (\S+\.[cm]?[jt]s)(?: \([\d.]+ms\))?$");
    let mut count = 0;
    for found in named_after_a_file.captures_iter(output.as_bytes()) {
        let name = String::from_utf8_lossy(&found[1]);
        let source = files::read_ends(&dir.join(&*name), READ_BYTES).unwrap_or_default();
        let asserts = bytes_regex!(r"(?m-u)^[^/\n]*\b(?:assert(?:\.\w+)*|expect)\(");
        // Node 20 also looks for tests inside `.git`.
        if files::is_in_tool_folder(&name) || !asserts.is_match(source.as_bytes()) {
            count += 1;
        }
    }
    count
}
