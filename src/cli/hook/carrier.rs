//! The only commands that the second-opinion agent may run.
//!
//! `evidence-tracker` applies this too. It starts on every Bash call anyway, so `gainsay hook` need
//! start only for our own commands.

use super::heredoc::Heredoc;

const AGENT: &str = "gainsay:adversarial-reviewer-cross";
pub const JOB_COMMAND: &str = "cross-review --job ";
const TAG: &str = "GAINSAY_MATERIAL";
const OPENER: &str = "'GAINSAY_MATERIAL'";

pub fn is_carrier(agent_type: &str) -> bool {
    agent_type == AGENT
}

/// Returns why the agent may not run `command`. Any other agent may run anything.
pub fn refusal(agent_type: &str, command: &str) -> Option<String> {
    let strays = is_carrier(agent_type) && Transport::parse(command).is_none();
    strays.then(|| {
        format!(
            "gainsay: this agent may run only `{JOB_COMMAND}ID`, or with no job `cross-review \
             <<{OPENER}` and the material, exactly as its instructions show"
        )
    })
}

#[derive(Debug, PartialEq, Eq)]
pub enum Transport<'a> {
    Job(&'a str),
    /// Material that the agent typed, where there is no repository to keep it in.
    Typed,
}

impl<'a> Transport<'a> {
    /// Returns `None` unless the shell would run the transport and nothing else.
    pub fn parse(command: &'a str) -> Option<Self> {
        if let Some(id) = command.trim_matches([' ', '\n']).strip_prefix(JOB_COMMAND) {
            let plain = id
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
            return plain.then_some(Self::Job(id));
        }
        let heredoc = Heredoc::parse(command)?;
        let exact = heredoc.command == "cross-review " && heredoc.opener == OPENER;
        // This text does reach a shell, so the closing word may not be in it anywhere.
        (exact && heredoc.is_literal() && !heredoc.text.contains(TAG)).then_some(Self::Typed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cross::Reviewer;
    use crate::review::roles::NAMESPACE;

    #[test]
    fn only_the_transport_alone_is_recognised() {
        let heredoc = |body: &str| format!("cross-review <<{OPENER}\n{body}\n{TAG}\n");
        assert_eq!(
            Transport::parse("cross-review --job a1-j1\n"),
            Some(Transport::Job("a1-j1"))
        );
        assert_eq!(
            Transport::parse(&heredoc("+x = `$y`")),
            Some(Transport::Typed)
        );
        let agent = format!("{NAMESPACE}{}", Reviewer::ROLE);
        let others = [
            "ls",
            "cross-review --job a1-j1; ls",
            "cross-review --job a1-j1\nls",
            "cross-review --job $(ls)",
            "cross-review --job a1-j1 --with cmd:ls",
            "cross-review < notes.txt",
            &heredoc(&format!("x\n{TAG}\nls")),
            &heredoc(&format!("x\n\t{TAG}\nls")),
            &heredoc("x").replace('\'', ""),
            &heredoc("x").replace("'\n", "'; ls\n"),
            &heredoc("x").replace("<<", "--confirm <<"),
            &format!("{}ls", heredoc("x")),
        ];
        for command in others {
            assert!(refusal(&agent, command).is_some(), "{command}");
            assert_eq!(refusal("general-purpose", command), None);
        }
    }
}
