//! Walks a parsed line, following `cd` and working out whose status reaches the end.

use std::path::{Path, PathBuf};

use tree_sitter::Node;

use super::statements::{apply, bare, children, is_fatal, keeps_failure, statements};
use super::words::{self, source};
use super::{Form, Hidden, Step};
use crate::sys::repo_path;

/// Deeper nesting is not followed, so no line can overflow the stack.
const DEEPEST: usize = 100;
/// Stands for a folder that only the shell knew, and left before the host could report it.
const UNKNOWN_FOLDER: &str = "(an unknown folder)";

pub fn steps(line: &str, dir: &Path) -> Vec<Step> {
    let mut walk = Walk {
        shell: Shell {
            dir: Some(dir.to_owned()),
            ..Shell::default()
        },
        ..Walk::default()
    };
    walk.line(line, Place::default());
    for (index, cd) in walk.astray {
        if cd != walk.shell.cd {
            walk.steps[index].dir = Some(dir.join(UNKNOWN_FOLDER));
        }
    }
    walk.steps
}

/// What a subshell inherits and cannot hand back.
#[derive(Clone, Default)]
struct Shell {
    dir: Option<PathBuf>,
    /// Which of the line's `cd`s led there.
    cd: usize,
    errexit: bool,
    pipefail: bool,
    /// Something may have ended the shell early, or changed what a name runs.
    tampered: bool,
}

/// What a statement's surroundings do to it.
#[derive(Clone, Copy, Default)]
struct Place {
    hidden: Option<Hidden>,
    inner: bool,
    /// It is on the left of `&&` or `||`, where the shell ignores `set -e`.
    tested: bool,
    /// Its last command feeds a pipe.
    piped: bool,
    depth: usize,
}

impl Place {
    fn hiding(self, why: Hidden) -> Self {
        Self {
            hidden: self.hidden.or(Some(why)),
            ..self
        }
    }
}

#[derive(Default)]
struct Walk {
    steps: Vec<Step>,
    shell: Shell,
    cds: usize,
    /// Each step whose folder is not known, and the `cd` that led there.
    astray: Vec<(usize, usize)>,
}

impl Walk {
    fn line(&mut self, line: &str, place: Place) {
        if let Some(tree) = super::parse(line) {
            self.visit(tree.root_node(), line, place);
        }
    }

    fn visit(&mut self, node: Node, line: &str, mut place: Place) {
        place.depth += 1;
        if place.depth > DEEPEST {
            self.shell.tampered = true;
            return;
        }
        // The grammar hangs `a && b 2>&1 | c` from the pipe, though only `b` feeds it.
        let joined = || bare(node).child(1).is_some_and(|n| n.kind() == "&&");
        let feeds = place.piped && !joined();
        place.piped &= !feeds;
        if feeds && !self.shell.pipefail {
            place = place.hiding(Hidden::Pipe);
        }
        let first = self.steps.len();
        match node.kind() {
            "program" | "compound_statement" => self.sequence(node, line, place),
            "subshell" => self.apart(|walk| walk.sequence(node, line, place)),
            "list" => self.list(node, line, place),
            "pipeline" => self.pipeline(node, line, place),
            "redirected_statement" => self.redirected(node, line, place),
            "command" => self.command(node, &[], line, place),
            "function_definition" => self.shell.tampered = true,
            "variable_assignment" | "declaration_command" => {}
            _ => {
                let inside = self.whole(node, line, place).hiding(Hidden::Construct);
                self.search(node, line, inside);
            }
        }
        let reader = self.steps.len();
        for step in self.steps[first..].iter_mut().take_while(|_| feeds) {
            step.feeds.get_or_insert(reader);
        }
    }

    /// Finds the commands somewhere in a condition or a loop.
    fn search(&mut self, node: Node, line: &str, mut place: Place) {
        place.depth += 1;
        for child in statements(node)
            .into_iter()
            .filter(|_| place.depth <= DEEPEST)
        {
            match child.kind() {
                "command" | "redirected_statement" | "function_definition" => {
                    self.visit(child, line, place)
                }
                _ => self.search(child, line, place),
            }
        }
    }

    fn apart(&mut self, work: impl FnOnce(&mut Self)) {
        let outside = self.shell.clone();
        work(self);
        self.shell = outside;
    }

    fn enter(&mut self, dir: Option<PathBuf>) {
        self.cds += 1;
        (self.shell.dir, self.shell.cd) = (dir, self.cds);
    }

    fn push(&mut self, step: Step, place: Place) {
        if self.shell.dir.is_none() {
            self.astray.push((self.steps.len(), self.shell.cd));
        }
        self.steps.push(Step {
            dir: self.shell.dir.clone(),
            hidden: place
                .hidden
                .or(self.shell.tampered.then_some(Hidden::Construct)),
            inner: place.inner,
            ..step
        });
    }

    /// Records `node` as one step, and returns the place of its parts.
    fn whole(&mut self, node: Node, line: &str, place: Place) -> Place {
        let words = source(node, line)
            .split_whitespace()
            .filter(|word| *word != "2>&1");
        let words = words.map(str::to_owned).collect();
        self.push(
            Step {
                form: Form::Compound,
                words,
                ..Step::default()
            },
            place,
        );
        Place {
            inner: true,
            ..place
        }
    }

    fn sequence(&mut self, node: Node, line: &str, mut place: Place) {
        let parts = children(node);
        let last = parts.iter().rposition(Node::is_named);
        if parts.iter().position(Node::is_named) != last {
            place = self.whole(node, line, place);
        }
        for (index, part) in parts.iter().enumerate().filter(|(_, part)| part.is_named()) {
            let fatal = self.shell.errexit && !place.tested && is_fatal(*part);
            let next = parts[index + 1..].iter().find(|next| next.is_named());
            let passed_on = next.is_some_and(|next| source(*next, line) == "exit $?");
            if parts.get(index + 1).is_some_and(|next| next.kind() == "&") {
                self.apart(|walk| walk.visit(*part, line, place.hiding(Hidden::Background)));
            } else if Some(index) == last || fatal || passed_on {
                self.visit(*part, line, place);
            } else {
                self.visit(*part, line, place.hiding(Hidden::LaterCommand));
            }
        }
    }

    fn list(&mut self, node: Node, line: &str, place: Place) {
        let [left, operator, right] = children(node)[..] else {
            return;
        };
        let tested = Place {
            tested: true,
            piped: false,
            ..place
        };
        if operator.kind() == "&&" {
            self.visit(left, line, tested);
            self.visit(right, line, place);
        } else if keeps_failure(right, line) {
            self.visit(left, line, tested);
        } else {
            let inside = self.whole(node, line, place).hiding(Hidden::Or);
            self.visit(left, line, inside);
            self.visit(right, line, inside);
        }
    }

    fn pipeline(&mut self, node: Node, line: &str, place: Place) {
        let inside = self.whole(node, line, place);
        let mut parts = statements(node).into_iter().peekable();
        while let Some(part) = parts.next() {
            let piped = parts.peek().is_some();
            let place = Place { piped, ..inside };
            // In `a && b 2>&1 | c`, `a` runs in this shell.
            match bare(part).kind() {
                "list" => self.visit(part, line, place),
                _ => self.apart(|walk| walk.visit(part, line, place)),
            }
        }
    }

    fn redirected(&mut self, node: Node, line: &str, mut place: Place) {
        let Some(body) = node.child_by_field_name("body") else {
            return;
        };
        let redirects: Vec<Node> = statements(node)
            .into_iter()
            .filter(|n| *n != body)
            .collect();
        // What follows `<<END` on its line hangs from the redirection.
        let heredocs = redirects.iter().filter(|n| n.kind() == "heredoc_redirect");
        let continues = |n: &Node| {
            n.child_by_field_name("right").is_some()
                || statements(*n).iter().any(|c| c.kind() == "pipeline")
        };
        if { heredocs }.any(continues) {
            place = place.hiding(Hidden::Construct);
        }
        if body.kind() == "command" {
            return self.command(body, &redirects, line, place);
        }
        let first = self.steps.len();
        self.visit(body, line, place);
        // The grammar hangs the last command's redirection from the whole list.
        let affected = match body.kind() {
            "list" | "pipeline" => self.steps.len().saturating_sub(1).max(first),
            _ => first,
        };
        for step in &mut self.steps[affected..] {
            redirects
                .iter()
                .for_each(|redirect| apply(*redirect, line, step));
        }
    }

    fn command(&mut self, node: Node, redirects: &[Node], line: &str, place: Place) {
        let mut step = Step::default();
        for part in children(node).iter().chain(redirects) {
            match part.kind() {
                "variable_assignment" => step.env.push(words::unquoted(*part, line)),
                kind if kind.ends_with("_redirect") => apply(*part, line, &mut step),
                _ => step.words.push(words::unquoted(*part, line)),
            }
        }
        words::peel(&mut step.words, &mut step.env);
        let words: Vec<&str> = step.words.iter().map(String::as_str).collect();
        match words[..] {
            ["cd" | "pushd", to] | ["cd", "--" | "-P", to]
                if to != "-" && !to.contains(['$', '`']) =>
            {
                let from = self
                    .shell
                    .dir
                    .take()
                    .or(to.starts_with('/').then(PathBuf::new));
                self.enter(from.map(|from| repo_path::tidy(&from.join(to))));
            }
            ["cd" | "pushd" | "popd", ..] => self.enter(None),
            ["set", ref options @ ..] => self.set(options, place),
            [
                "exit" | "return" | "exec" | "trap" | "alias" | "eval" | "hash",
                ..,
            ] => self.shell.tampered = true,
            ["sh" | "bash" | "zsh", ref options @ .., script]
                if !step.redirected && words::lead_to_script(options) =>
            {
                self.apart(|walk| {
                    (walk.shell.errexit, walk.shell.pipefail) = (false, false);
                    walk.set(options, place);
                    walk.line(
                        script,
                        Place {
                            depth: place.depth + DEEPEST / 4,
                            tested: false,
                            ..place
                        },
                    );
                });
            }
            _ if step.env.iter().any(|setting| setting.starts_with("PATH="))
                && !words.is_empty() =>
            {
                // The name may now run another program, so the setting is part of the command.
                step.words.splice(..0, std::mem::take(&mut step.env));
                self.push(step, place);
            }
            _ => self.push(step, place),
        }
    }

    fn set(&mut self, options: &[&str], place: Place) {
        let certain = matches!(place.hidden, None | Some(Hidden::LaterCommand));
        let mut on = false;
        for option in options {
            let flags = option
                .strip_prefix(['-', '+'])
                .filter(|_| !option.starts_with("--"));
            on = flags.map_or(on, |_| option.starts_with('-') && certain);
            if *option == "errexit" || flags.is_some_and(|flags| flags.contains('e')) {
                self.shell.errexit = on;
            }
            if *option == "pipefail" {
                self.shell.pipefail = on;
            }
            self.shell.tampered |= flags.is_some_and(|flags| flags.contains('n'));
        }
    }
}
