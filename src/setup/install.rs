//! Installs and removes the plugin. Either can be repeated, also after being killed halfway.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::bundle::{self, Bundle};
use super::host::{GET_CLAUDE, Host, MARKETPLACE, PLUGIN};
use super::programs::{self, BINARIES};
use crate::sys::fs::{create_private_dir, if_present};

#[derive(Debug)]
pub struct Installed {
    pub folder: PathBuf,
    /// Where the host got the plugin from until now, if that was somewhere else.
    pub replaced: Option<String>,
    /// Binaries that were not found. The plugin does without them, and says so in each session.
    pub missing: Vec<&'static str>,
}

pub fn install() -> Result<Installed> {
    let site = Site::open()?;
    let binaries = programs::binaries()?;
    let bundle = Bundle::fitted_to(&binaries)?;
    let source = site.host.marketplace_source()?;
    site.replace_files(&bundle)
        .with_context(|| format!("could not write {}", site.folder.display()))?;
    site.register(&bundle)?;

    let missing = BINARIES
        .into_iter()
        .filter(|name| !binaries.contains_key(name));
    Ok(Installed {
        replaced: source.filter(|source| Path::new(source) != site.folder),
        missing: missing.collect(),
        folder: site.folder,
    })
}

/// Returns whether there was anything to remove. Reports, dismissals and settings live elsewhere.
pub fn uninstall() -> Result<bool> {
    let site = Site::open()?;
    let registered = site.host.marketplace_source()?.is_some();
    if registered {
        // This also uninstalls the plugin, in every scope.
        site.host.plugin(&["marketplace", "remove", MARKETPLACE])?;
    }
    let present = site.folder.exists();
    let sessions = bundle::sessions_folder()?;
    for dir in [&site.folder, &site.incoming(), &site.outgoing(), &sessions] {
        remove(dir).with_context(|| format!("could not remove {}", dir.display()))?;
    }
    Ok(registered || present)
}

/// The host and the plugin's folder, ours alone for as long as this lives.
struct Site {
    host: Host,
    folder: PathBuf,
    _lock: File,
}

impl Site {
    fn open() -> Result<Self> {
        let folder = bundle::folder()?;
        let config = folder.parent().unwrap_or(&folder);
        // Run from there, the host sees no project's settings.
        let host =
            Host::find(config).with_context(|| format!("claude was not found; {GET_CLAUDE}"))?;
        let _lock =
            lock_dir(config).with_context(|| format!("could not open {}", config.display()))?;
        Ok(Self {
            host,
            folder,
            _lock,
        })
    }

    fn incoming(&self) -> PathBuf {
        self.folder.with_extension("new")
    }

    fn outgoing(&self) -> PathBuf {
        self.folder.with_extension("old")
    }

    /// Swaps whole folders, so an open session never sees half a plugin or a file since dropped.
    fn replace_files(&self, bundle: &Bundle) -> io::Result<()> {
        let (incoming, outgoing) = (self.incoming(), self.outgoing());
        remove(&incoming)?;
        remove(&outgoing)?;
        bundle.write(&incoming)?;
        if_present(fs::rename(&self.folder, &outgoing))?;
        fs::rename(&incoming, &self.folder)?;
        remove(&outgoing)
    }

    fn register(&self, bundle: &Bundle) -> Result<()> {
        // A marketplace of our name that was added from the repository is pointed here instead.
        let add = [Path::new("marketplace"), Path::new("add"), &self.folder];
        self.host.plugin(&add)?;
        // The host keeps its copy for as long as the version is the same.
        let stale = self.host.installations()?.iter().any(|plugin| {
            let ours = plugin.id == PLUGIN && plugin.scope == "user";
            ours && bundle.first_difference(&plugin.install_path).is_some()
        });
        if stale {
            self.host
                .plugin(&["uninstall", PLUGIN, "--scope", "user", "--keep-data"])?;
        }
        self.host.plugin(&["install", PLUGIN, "--scope", "user"])?;
        Ok(())
    }
}

/// Locks the folder itself, so no lock file is left behind.
fn lock_dir(dir: &Path) -> io::Result<File> {
    create_private_dir(dir)?;
    let file = File::open(dir)?;
    file.lock()?;
    Ok(file)
}

fn remove(dir: &Path) -> io::Result<()> {
    if_present(fs::remove_dir_all(dir)).map(drop)
}
