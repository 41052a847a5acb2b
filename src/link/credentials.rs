//! Who a garden is to the server, from the variables and context files of the `nats` command.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use async_nats::{ConnectOptions, ServerAddr};
use serde::Deserialize;

use crate::model::{json_fault, plain_text, unmarked};

/// An empty field is not set.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Credentials {
    url: String,
    user: String,
    password: String,
    token: String,
    creds: String,
    nkey: String,
    cert: String,
    key: String,
    ca: String,
    tls_first: bool,
    inbox_prefix: String,
    pub jetstream_domain: String,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl Credentials {
    /// A variable wins over the context.
    pub fn find(servers: &[ServerAddr]) -> Result<Self> {
        let mut found = Self::of_context(servers)?.unwrap_or_default();
        let fields = [
            ("NATS_USER", &mut found.user),
            ("NATS_PASSWORD", &mut found.password),
            ("NATS_TOKEN", &mut found.token),
            ("NATS_CREDS", &mut found.creds),
            ("NATS_NKEY", &mut found.nkey),
            ("NATS_CERT", &mut found.cert),
            ("NATS_KEY", &mut found.key),
            ("NATS_CA", &mut found.ca),
            ("NATS_INBOX_PREFIX", &mut found.inbox_prefix),
        ];
        for (name, field) in fields {
            variable(name).into_iter().for_each(|value| *field = value);
        }
        Ok(found)
    }

    /// The selected context counts only for its own server, so that no garden can have its
    /// password sent to another.
    fn of_context(servers: &[ServerAddr]) -> Result<Option<Self>> {
        let config = variable("XDG_CONFIG_HOME").map(PathBuf::from);
        let Some(config) = config.or_else(|| Some(std::env::home_dir()?.join(".config"))) else {
            return Ok(None);
        };
        let read = |name: &str| {
            let file = config.join(format!("nats/context/{}.json", unmarked(name).trim()));
            let text = text_of(&file)?;
            serde_json::from_str::<Self>(&text).map_err(|error| {
                anyhow!("{}:{}: {}", file.display(), error.line(), json_fault(&text, &error))
            })
        };
        if let Some(name) = variable("NATS_CONTEXT") {
            return read(&name).map(Some);
        }
        let selected = fs::read_to_string(config.join("nats/context.txt")).unwrap_or_default();
        let selected = (!selected.trim().is_empty()).then(|| read(&selected)).transpose()?;
        Ok(selected.filter(|context| servers.iter().all(|server| context.is_for(server))))
    }

    fn is_for(&self, server: &ServerAddr) -> bool {
        let mut own = self.url.split(',').filter_map(|url| url.trim().parse::<ServerAddr>().ok());
        own.any(|own| {
            (own.host(), own.port()) == (server.host(), server.port())
                && (server.tls_required() || !own.tls_required())
        })
    }

    pub fn options(&self) -> Result<ConnectOptions> {
        let set = |field: &String| Some(field.clone()).filter(|it| !it.is_empty());
        let file = |field| set(field).map(|path| expanded(&path));
        let mut options = ConnectOptions::new();
        options = match (set(&self.user), set(&self.password), set(&self.token)) {
            (Some(user), Some(password), _) => options.user_and_password(user, password),
            // The `nats` command takes a user with no password for a token.
            (_, _, Some(token)) | (Some(token), None, None) => options.token(token),
            _ => options,
        };
        if let Some(creds) = file(&self.creds) {
            let no_creds = || format!("{} is no NATS credentials file", creds.display());
            options = options.credentials(&text_of(&creds)?).with_context(no_creds)?;
        }
        if let Some(seed) = file(&self.nkey) {
            let text = text_of(&seed)?;
            let found = text.lines().map(str::trim).find(|line| line.starts_with("SU"));
            let no_seed =
                || format!("{} holds no user's seed, which starts with SU", seed.display());
            options = options.nkey(found.with_context(no_seed)?.into());
        }
        for path in [&self.ca, &self.cert, &self.key].into_iter().filter_map(file) {
            // The client would not say which file it lacks.
            text_of(&path)?;
        }
        if let Some(ca) = file(&self.ca) {
            options = options.add_root_certificates(ca).require_tls(true);
        }
        options = match (file(&self.cert), file(&self.key)) {
            (Some(cert), Some(key)) => options.add_client_certificate(cert, key).require_tls(true),
            (None, None) => options,
            _ => bail!("a client certificate needs both NATS_CERT and NATS_KEY"),
        };
        if let Some(prefix) = set(&self.inbox_prefix) {
            options = options.custom_inbox_prefix(prefix);
        }
        Ok(if self.tls_first { options.tls_first() } else { options })
    }
}

fn text_of(file: &Path) -> Result<String> {
    let text =
        fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    Ok(plain_text(&text))
}

fn expanded(path: &str) -> PathBuf {
    let in_home = path.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| path.into())
}
