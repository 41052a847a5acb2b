//! What is known of an agent's program before it runs.

use std::env;
use std::path::PathBuf;

use super::dialect::{Arguments, Dialect, Launch, Order};

pub struct Program {
    pub name: &'static str,
    pub(super) package: &'static str,
    /// What to do when it is logged out.
    pub login: &'static str,
    /// The environment variables that can hold its credentials.
    pub(super) keys: &'static [&'static str],
    /// Where it keeps them after a login.
    pub(super) login_file: fn() -> Option<PathBuf>,
    pub(super) state: fn() -> Vec<PathBuf>,
    pub(super) prepare: fn(&Order, &mut Arguments) -> Box<dyn Dialect>,
}

impl Program {
    pub fn install(&self) -> String {
        format!("npm install -g {}", self.package)
    }

    /// The variable or file that seems to hold its credentials. Their value is not looked at.
    pub fn credentials(&self) -> Option<String> {
        let key = self.keys.iter().find(|key| env::var_os(key).is_some_and(|key| !key.is_empty()));
        let file = || (self.login_file)().filter(|file| file.is_file());
        key.map(ToString::to_string).or_else(|| Some(file()?.display().to_string()))
    }

    pub(super) fn launch(&self, order: &Order) -> Launch {
        let mut arguments = Arguments::default();
        arguments.add([self.name]);
        let dialect = (self.prepare)(order, &mut arguments);
        Launch {
            name: self.name.into(),
            arguments,
            dialect,
            if_missing: format!("{} is not on PATH: run `{}`", self.name, self.install()),
            login: self.login.into(),
        }
    }
}

/// The folder that a variable names.
pub fn named_by(variable: &str) -> Option<PathBuf> {
    // An empty path has no absolute form.
    std::path::absolute(env::var_os(variable)?).ok()
}

/// The folder that a variable names, or else one under the home folder.
pub fn folder(variable: &str, under_home: &str) -> Option<PathBuf> {
    named_by(variable).or_else(|| Some(env::home_dir()?.join(under_home)))
}
