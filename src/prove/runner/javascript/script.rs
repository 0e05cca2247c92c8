//! Reads a package's test script, to start its runner with the same variables and set-up.

use lazy_regex::regex;
use serde_json::Value;

use super::{NODE_TEST, PACKAGES, PLAIN};
use crate::prove::runner::stem;
use crate::sys::repo_path::{join, resolve};

/// One call of a runner in a script.
#[derive(Debug, Clone)]
pub struct Call {
    pub tool: &'static str,
    /// The package's folder.
    pub folder: String,
    pub env: Vec<(String, String)>,
    arguments: Vec<String>,
}

impl Call {
    pub fn bare(tool: &'static str, folder: &str) -> Self {
        Self {
            tool,
            folder: folder.to_owned(),
            env: Vec::new(),
            arguments: Vec::new(),
        }
    }

    /// The script's options that are among `valued`, with their values, and those that start with
    /// one of `flags`. The rest pick tests or reporters, which is ours to do.
    pub fn options(&self, valued: &str, flags: &str) -> Vec<String> {
        let mut kept = Vec::new();
        let mut arguments = self.arguments.iter();
        while let Some(argument) = arguments.next() {
            let name = argument.split('=').next().unwrap_or_default();
            if valued.split_whitespace().any(|option| option == name) {
                kept.push(argument.clone());
                if name == argument {
                    kept.extend(arguments.next().cloned());
                }
            } else if flags.split_whitespace().any(|flag| name.starts_with(flag)) {
                kept.push(argument.clone());
            }
        }
        kept
    }

    /// All the script's arguments but the options among `valued`, and their values.
    pub fn arguments_but(&self, valued: &str) -> Vec<String> {
        let mut kept = Vec::new();
        let mut arguments = self.arguments.iter();
        while let Some(argument) = arguments.next() {
            let name = argument.split('=').next().unwrap_or_default();
            if !valued.split_whitespace().any(|option| option == name) {
                kept.push(argument.clone());
            } else if name == argument {
                arguments.next();
            }
        }
        kept
    }

    /// Whether an argument names a folder, or starts a pattern, that holds `path`.
    pub fn names_folder_of(&self, path: &str) -> bool {
        self.arguments.iter().any(|argument| {
            let start = argument.split(['*', '{']).next().unwrap_or_default();
            let named = resolve(&self.folder, start);
            named != self.folder && path.starts_with(&join(&named, ""))
        })
    }
}

/// The runners that the `test` script calls, itself or through other scripts; then those of the
/// other scripts whose names start with `test`.
pub fn calls(scripts: &Value, folder: &str) -> Vec<Call> {
    let mut reader = Reader {
        scripts,
        folder,
        seen: Vec::new(),
        calls: Vec::new(),
    };
    let names = scripts.as_object().into_iter().flat_map(|all| all.keys());
    let others = names.filter(|name| name.starts_with("test"));
    for name in ["test", "test:unit"]
        .into_iter()
        .chain(others.map(|n| &**n))
    {
        reader.follow(name, &[]);
    }
    reader.calls
}

struct Reader<'a> {
    scripts: &'a Value,
    folder: &'a str,
    seen: Vec<String>,
    calls: Vec<Call>,
}

impl Reader<'_> {
    fn follow(&mut self, name: &str, inherited: &[(String, String)]) {
        const MOST_SCRIPTS: usize = 100;
        let Some(script) = self.scripts[name].as_str() else {
            return;
        };
        if self.seen.len() > MOST_SCRIPTS || self.seen.iter().any(|seen| seen == name) {
            return;
        }
        self.seen.push(name.to_owned());
        for command in regex!(r"&&|\|\||;| \| ").split(script) {
            self.read_command(&shlex::split(command).unwrap_or_default(), inherited);
        }
    }

    /// Wrappers such as `nyc`, `cross-env` and `npx` are passed over on the way to a runner.
    fn read_command(&mut self, words: &[String], inherited: &[(String, String)]) {
        let assignment = regex!(r"^([A-Z_][A-Z0-9_]*)=([^$`]*)$");
        let starts_scripts =
            regex!(r"^(npm|pnpm|yarn|bun|--run|run-[sp]|npm-run-all2?|concurrently)$");
        let mut env = inherited.to_vec();
        let mut names_scripts = false;
        for (at, word) in words.iter().enumerate() {
            let script = word.trim_start_matches("npm:");
            let rest = &words[at + 1..];
            if let Some(found) = assignment.captures(word) {
                env.push((found[1].to_owned(), found[2].to_owned()));
            } else if names_scripts && self.scripts.get(script).is_some() {
                self.follow(script, &env);
            } else if let Some(tool) = runner_named(word, rest) {
                self.calls.push(Call {
                    env,
                    arguments: rest.to_vec(),
                    ..Call::bare(tool, self.folder)
                });
                return;
            }
            names_scripts |= starts_scripts.is_match(word);
        }
    }
}

fn runner_named(word: &str, arguments: &[String]) -> Option<&'static str> {
    // `jest.config.js` is a file; `node_modules/jest/bin/jest.js` is the runner.
    if word.contains('.') && !word.contains("node_modules/") {
        return None;
    }
    match stem(word).trim_start_matches('_') {
        "node" | "tsx" if arguments.iter().any(|a| a == "--test") => Some(NODE_TEST),
        "tape" | "tap" | "uvu" => Some(PLAIN),
        name => PACKAGES.into_iter().find(|package| *package == name),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_runner_is_found_behind_wrappers_and_other_scripts() {
        let scripts = json!({
            "test": "eslint jest.config.js && cross-env TZ=UTC npm run unit -- --bail",
            "unit": "nyc --reporter=text mocha -r ./setup.js --reporter dot --check-leaks 'spec/**/*.js' && npm test",
        });
        let [call] = &calls(&scripts, "app")[..] else {
            panic!("one call was expected");
        };
        assert_eq!(call.tool, "mocha");
        assert_eq!(call.env, [("TZ".to_owned(), "UTC".to_owned())]);
        assert_eq!(
            call.options("-r", "--check-leaks"),
            ["-r", "./setup.js", "--check-leaks"]
        );
        assert!(call.names_folder_of("app/spec/a/b.js") && !call.names_folder_of("app/b.js"));
    }
}
