//! Runs a build command in the sandbox, and adds what it wrote to a layout.

use std::rc::Rc;

use anyhow::Result;

use super::is_within;
use crate::prove::outcome::{Blame, Reading};
use crate::prove::scratch::{Item, Layout};
use crate::prove::workbench::{Side, Workbench};
use crate::syntax::{FileKind, file_kind};
use crate::sys::log;
use crate::sys::text::fingerprint;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Build {
    /// The folder to run it in, which holds its inputs.
    pub folder: String,
    pub command: String,
    /// A file that shows which toolchain the command needs.
    pub manifest: String,
    /// The files and folders that it should write.
    pub outputs: Vec<String>,
}

impl Build {
    /// Adds it to `builds`, or its outputs to a build there that runs the same command.
    pub fn add_to(self, builds: &mut Vec<Self>) {
        let mut others = builds.iter_mut();
        match others.find(|other| other.folder == self.folder && other.command == self.command) {
            Some(same) => same.outputs.extend(self.outputs),
            None => builds.push(self),
        }
    }

    /// The command from `[prove] build`.
    pub fn of_project(command: &str) -> Self {
        Self {
            folder: String::new(),
            command: command.to_owned(),
            manifest: String::new(),
            outputs: Vec::new(),
        }
    }
}

#[derive(Debug)]
pub struct Built {
    build: Build,
    /// The files that it wrote, or what it printed as it failed.
    result: Result<Vec<(String, Item)>, String>,
}

impl Workbench {
    /// Adds the build's output to `layout`, leaving the files of `tracked` as they are.
    pub(super) fn build(
        &mut self,
        side: Side,
        build: &Build,
        tracked: &Layout,
        layout: &mut Layout,
    ) -> Result<Result<(), Reading>> {
        let built = self.built(side, build, tracked, layout)?;
        let mut earlier = self.supply.built.values();
        let has_worked = earlier.any(|other| other.build == *build && other.result.is_ok());
        match &built.result {
            Ok(files) => {
                for (path, item) in files.iter().filter(|(path, _)| !tracked.has(path)) {
                    layout.put(path, item.clone());
                }
            }
            Err(output) if has_worked || build.outputs.is_empty() => {
                let output = format!("`{}` failed:\n{output}", build.command);
                return Ok(Err(Reading::Unbuilt(Blame::Project, output)));
            }
            // It may never work in the sandbox, and the user's own output is better than none.
            Err(_) => {
                self.supply.stale.extend(build.outputs.iter().cloned());
                for file in &self.ignored()?.files {
                    if build
                        .outputs
                        .iter()
                        .any(|output| is_within(&file.path, output))
                    {
                        layout.lend(&file.path, &file.item);
                    }
                }
            }
        }
        Ok(Ok(()))
    }

    /// Runs the build, unless it has been run on the same inputs.
    fn built(
        &mut self,
        side: Side,
        build: &Build,
        tracked: &Layout,
        layout: &Layout,
    ) -> Result<Rc<Built>> {
        // A model's test is no input: it may not even compile.
        let mut inputs = layout.clone();
        let mut parts = vec![&*build.command, &build.folder];
        for (path, item) in layout
            .paths()
            .flat_map(|path| Some((path, layout.get(path)?)))
        {
            let is_output = build.outputs.iter().any(|output| is_within(path, output));
            if (file_kind(path) == FileKind::Test && tracked.has(path))
                || (is_output && !tracked.has(path))
            {
                inputs.remove(path);
            } else if is_within(path, &build.folder) || item.is_edit() || self.is_changed(path) {
                // What differs elsewhere counts too: a bundle can take in a sibling package's code.
                parts.extend([path, &item.id]);
            }
        }
        let key = fingerprint(&parts);
        if let Some(known) = self.supply.built.get(&key) {
            return Ok(known.clone());
        }
        let folder = shlex::try_quote(&build.folder)?;
        let script = format!("cd ./{folder} && {}", build.command);
        let ran = self.run_script(side, inputs, &script, &build.manifest)?;
        let wrote = |output: &String| ran.files.iter().any(|(path, _)| is_within(path, output));
        // A compiler may write all of its output and still report an error in some type.
        let worked = match build.outputs.is_empty() {
            true => ran.succeeded,
            false => build.outputs.iter().any(wrote),
        };
        log::note("prove", || {
            format!("`{script}` worked: {worked}\n{}", ran.output)
        });
        let built = Rc::new(Built {
            build: build.clone(),
            result: if worked {
                Ok(ran.files)
            } else {
                Err(ran.output)
            },
        });
        self.supply.built.insert(key, built.clone());
        Ok(built)
    }
}
