//! The words of one command: quotes removed, wrappers peeled off.

use tree_sitter::Node;

use crate::sys::paths;

pub fn source<'a>(node: Node, line: &'a str) -> &'a str {
    line.get(node.byte_range()).unwrap_or_default()
}

/// A word without its quotes, and with `~` spelled out.
pub fn unquoted(node: Node, line: &str) -> String {
    let raw = source(node, line);
    let word = match shlex::split(raw).as_deref() {
        Some([word]) => word.clone(),
        _ => raw.to_owned(),
    };
    let under_home = raw
        .strip_prefix('~')
        .filter(|rest| rest.is_empty() || rest.starts_with('/'));
    match under_home.and_then(|_| paths::home()) {
        Some(home) => format!("{}{}", home.display(), word.trim_start_matches('~')),
        None => word,
    }
}

/// The word, if the shell would expand nothing in it.
pub fn fixed(node: Node, line: &str) -> Option<String> {
    fn is_fixed(node: Node, line: &str) -> bool {
        let text = source(node, line);
        match node.kind() {
            "raw_string" => true,
            "word" | "number" => {
                !text.contains(['*', '?', '[', '{', '$', '`', '\n'])
                    && !text.starts_with(['~', '='])
            }
            "string_content" => !text.contains(['$', '`']),
            "command_name" | "string" | "concatenation" => {
                let mut cursor = node.walk();
                let mut parts = node.children(&mut cursor);
                parts.all(|part| part.kind() == "\"" || is_fixed(part, line))
            }
            _ => false,
        }
    }
    is_fixed(node, line).then(|| unquoted(node, line))
}

/// Whether a shell's `options` end in its own `-c`. One that follows a file's name is that file's.
pub fn lead_to_script(options: &[&str]) -> bool {
    let is_flag = |word: &str| word.starts_with(['-', '+']) && !matches!(word, "-" | "--");
    let takes_name = |word: &str| is_flag(word) && word.ends_with(['o', 'O']);
    let is_own = |at: usize| is_flag(options[at]) || at > 0 && takes_name(options[at - 1]);
    matches!(options, [.., "-c" | "-lc" | "-ec"]) && (0..options.len()).all(is_own)
}

/// Removes leading programs that run the rest and pass its status on. `env`'s settings go to `env`.
pub fn peel(words: &mut Vec<String>, env: &mut Vec<String>) {
    let mut start = 0;
    loop {
        let rest: Vec<&str> = words[start..].iter().take(5).map(String::as_str).collect();
        let is_program = |word: &str| !word.starts_with('-');
        start += match rest[..] {
            ["timeout", "-k" | "-s", _, _, next] if is_program(next) => 4,
            ["nice", "-n", _, next, ..] if is_program(next) => 3,
            ["timeout", flag, _, next, ..] if flag.starts_with("--") && is_program(next) => 3,
            ["time", "-p", next, ..] if is_program(next) => 2,
            ["timeout", limit, next, ..] if is_program(limit) && is_program(next) => 2,
            ["time" | "nice" | "command" | "env" | "nohup", next, ..] if is_program(next) => 1,
            [setting, _, ..] if start > 0 && setting.contains('=') => {
                env.push(setting.to_owned());
                1
            }
            _ => break,
        };
    }
    words.drain(..start);
}
