//! Gathers a cycle's artifact and contract from files, stdin and the cycle before.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::cli::UsageError;
use crate::kinds::doubt::rules::handover::{
    Handover, MAX_ARTIFACT_BYTES, MAX_CONTRACT_BYTES, refuse_a_claim,
};
use crate::kinds::doubt::session::Doubt;
use crate::sys::{fs, text};

const HOW: &str = "name a file with --artifact or --contract, or give the text on stdin under a \
                   line `=== artifact` or `=== contract`";

#[derive(Debug, clap::Args)]
pub struct Input {
    /// The file under doubt [default: stdin; when revising, the same file as before]
    #[arg(long, value_name = "FILE")]
    artifact: Option<PathBuf>,

    /// A file that says what the artifact must meet, or - for stdin [default: stdin; when
    /// revising, the same contract as before]
    #[arg(long, value_name = "FILE")]
    contract: Option<PathBuf>,
}

pub struct Gathered {
    pub artifact: String,
    pub file: Option<PathBuf>,
    pub contract: String,
}

impl Input {
    /// Every file that [`Self::gather`] may read.
    pub fn files(&self, earlier: Option<&Doubt>) -> Result<Vec<PathBuf>> {
        let contract = named(&self.contract).map(Path::to_owned);
        let artifact = self.artifact_file(earlier)?;
        Ok(artifact.into_iter().chain(contract).collect())
    }

    fn artifact_file(&self, earlier: Option<&Doubt>) -> Result<Option<PathBuf>> {
        match (&self.artifact, earlier) {
            (None, Some(doubt)) => doubt.file(),
            (given, _) => Ok(named(given).map(Path::to_owned)),
        }
    }

    pub fn gather(
        &self,
        earlier: Option<&Doubt>,
        stdin: &dyn Fn() -> Result<String>,
    ) -> Result<Gathered> {
        let file = self.artifact_file(earlier)?;
        let contract = match (&self.contract, earlier) {
            (None, Some(doubt)) => Some(doubt.contract().to_owned()),
            (given, _) => named(given).map(read).transpose()?,
        };
        let mut typed = match (named(&self.artifact), &contract) {
            (Some(_), Some(_)) => Handover::default(),
            _ => Handover::parse(&stdin()?)?,
        };
        let missing = |what: &str| UsageError(format!("the {what} is missing; {HOW}"));
        if typed.contract.is_some() && named(&self.contract).is_some() {
            let both = "give the contract as a file or on stdin, not both";
            return Err(UsageError(both.to_owned()).into());
        }
        let contract = typed.contract.or(contract);
        let contract = contract.or_else(|| typed.unmarked.take());
        let contract = contract.ok_or_else(|| missing("contract"))?;
        let (artifact, file) = match (typed.artifact, file) {
            (Some(_), Some(_)) if self.artifact.is_some() => {
                let both = "give the artifact as a file or on stdin, not both";
                return Err(UsageError(both.to_owned()).into());
            }
            (None, Some(file)) if self.artifact.is_some() || typed.unmarked.is_none() => {
                (read(&file)?, Some(file.canonicalize()?))
            }
            (marked, _) => {
                let artifact = marked.or_else(|| typed.unmarked.take());
                let artifact = artifact.ok_or_else(|| missing("artifact"))?;
                refuse_a_claim(&artifact)?;
                (artifact, None)
            }
        };
        if typed.unmarked.is_some() {
            let stray = "stdin has text before its first `===` line; take it out";
            return Err(UsageError(stray.to_owned()).into());
        }
        refuse_a_claim(&contract)?;
        check("artifact", &artifact, MAX_ARTIFACT_BYTES)?;
        check("contract", &contract, MAX_CONTRACT_BYTES)?;
        Ok(Gathered {
            artifact,
            file,
            contract,
        })
    }
}

fn named(flag: &Option<PathBuf>) -> Option<&Path> {
    flag.as_deref().filter(|path| *path != Path::new("-"))
}

fn read(file: &Path) -> Result<String> {
    fs::read_text(file, MAX_ARTIFACT_BYTES).with_context(|| {
        let (name, limit) = (file.display(), text::size(MAX_ARTIFACT_BYTES));
        format!("could not read {name}; name a text file of up to {limit}")
    })
}

fn check(what: &str, text: &str, limit: usize) -> Result<()> {
    ensure!(!text.trim().is_empty(), "the {what} is empty; {HOW}");
    ensure!(!text.contains('\0'), "the {what} is binary; give text");
    ensure!(
        text.len() <= limit,
        "the {what} is over {}; doubt one decision at a time",
        text::size(limit)
    );
    Ok(())
}
