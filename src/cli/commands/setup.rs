//! `install`, `uninstall`, `doctor` and `completions`.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::{Cli, Exit, out};
use crate::setup::doctor::{self, Check, Status};
use crate::setup::{self, REINSTALL, VERSION};
use crate::sys::text::{count, printable};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Install or upgrade the Claude Code plugin
    ///
    /// Writes the plugin that is built into this binary and registers it with Claude Code, for
    /// every project. Safe to repeat: run it again after upgrading or moving the binaries.
    #[command(after_help = "Example:\n  cargo install --locked --path . && gainsay install")]
    Install,
    /// Remove the plugin, keeping reports, dismissals and settings
    #[command(after_help = "Example:\n  gainsay uninstall && cargo uninstall gainsay")]
    Uninstall,
    /// Say what is installed, live and missing, each with its remedy
    ///
    /// Changes nothing and calls no model. Exits with 1 if it finds a problem.
    #[command(after_help = "Examples:\n  gainsay doctor\n  gainsay doctor --format json")]
    Doctor {
        /// How to print the result
        #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
        format: Format,
    },
    /// Print a completion script for a shell
    #[command(after_help = "Examples:
  gainsay completions bash > ~/.local/share/bash-completion/completions/gainsay
  gainsay completions zsh > ~/.zfunc/_gainsay
  gainsay completions fish > ~/.config/fish/completions/gainsay.fish")]
    Completions {
        /// The shell that will load it
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Install => install(),
            Self::Uninstall => uninstall(),
            Self::Doctor { format } => diagnose(format),
            Self::Completions { shell } => completions(shell),
        }
    }
}

fn install() -> Result<Exit> {
    let installed = setup::install()?;
    let mut text = format!(
        "Installed the gainsay plugin {VERSION} in {}.\n",
        installed.folder.display()
    );
    if let Some(source) = installed.replaced {
        text += &format!("It replaces the one from {source}.\n");
    }
    text += "Start Claude Code, or type /reload-plugins in an open session, then /gainsay:code-review.\n";
    out::print(&printable(&text))?;
    for name in installed.missing {
        out::warn(&format!(
            "warning: {name} was not found, so the plugin does without it; {REINSTALL}"
        ));
    }
    Ok(Exit::Finished)
}

fn uninstall() -> Result<Exit> {
    out::print(if setup::uninstall()? {
        "Removed the gainsay plugin. Your reports, dismissals and settings are kept.\n"
    } else {
        "The gainsay plugin is not installed.\n"
    })?;
    Ok(Exit::Finished)
}

fn diagnose(format: Format) -> Result<Exit> {
    let checks = doctor::examine()?;
    let problems = checks
        .iter()
        .filter(|check| check.status == Status::Problem)
        .count();
    match format {
        Format::Text => {
            let rows: String = checks.iter().map(row).collect();
            out::print(&format!("{rows}\n{} found.\n", count(problems, "problem")))?;
        }
        Format::Json => {
            let healthy = problems == 0;
            out::print_json(
                &serde_json::json!({ "schema": 1, "healthy": healthy, "checks": checks }),
            )?;
        }
    }
    Ok(if problems == 0 {
        Exit::Finished
    } else {
        Exit::CouldNotRun
    })
}

fn row(check: &Check) -> String {
    let status = match check.status {
        Status::Ok => "ok",
        Status::Skipped => "skipped",
        Status::Warning => "warning",
        Status::Problem => "PROBLEM",
    };
    let label = format!("{status:<8} {:<17} ", check.name);
    let mut text = check.detail.trim_end().to_owned();
    if let Some(remedy) = &check.remedy {
        text += &format!("\nfix: {remedy}");
    }
    let next_line = format!("\n{}", " ".repeat(label.len()));
    format!("{label}{}\n", printable(&text).replace('\n', &next_line))
}

fn completions(shell: Shell) -> Result<Exit> {
    // Into a buffer, since the generator panics when a pipe closes.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "gainsay", &mut script);
    out::print(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Finished)
}
