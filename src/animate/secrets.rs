//! Keeps the values of a contract's Environment variables out of what its steps print.

use std::os::unix::ffi::OsStringExt;

/// A shorter value is as likely to be an ordinary word.
const SHORTEST: usize = 8;

/// Each value, and what stands in for it.
#[derive(Default)]
pub struct Secrets(Vec<(Vec<u8>, String)>);

impl Secrets {
    pub fn of(variables: &[String]) -> Self {
        if variables.is_empty() {
            return Self::default();
        }
        let set = std::env::vars_os().filter_map(|(name, value)| {
            let name = variables.iter().find(|wanted| name.to_str() == Some(wanted.as_str()))?;
            (value.len() >= SHORTEST).then(|| (value.into_vec(), format!("[${name}]")))
        });
        Self(set.collect())
    }

    pub fn hidden_in(&self, text: &str) -> String {
        let mut bytes = text.into();
        self.hide(&mut bytes, 0);
        String::from_utf8_lossy(&bytes).into()
    }

    /// Replaces those in `bytes[from..]`, and gives how much of `bytes` can be no part of another.
    pub fn hide(&self, bytes: &mut Vec<u8>, from: usize) -> usize {
        if self.0.is_empty() {
            return bytes.len();
        }
        let (fresh, mut at) = (bytes.split_off(from), 0);
        while let rest @ [first, ..] = &fresh[at..] {
            let values = || self.0.iter();
            if let Some((value, name)) = values().find(|(value, _)| rest.starts_with(value)) {
                bytes.extend(name.as_bytes());
                at += value.len();
            } else if values().any(|(value, _)| value.starts_with(rest)) {
                bytes.extend(rest);
                return bytes.len() - rest.len();
            } else {
                bytes.push(*first);
                at += 1;
            }
        }
        bytes.len()
    }
}

#[cfg(test)]
mod tests {
    use super::Secrets;

    #[test]
    fn a_value_is_hidden_wherever_a_read_cuts_it() {
        let secrets = Secrets(vec![(b"hush-hush".into(), "[$KEY]".into())]);
        let text = b"a hush-hush-hus b hush-hush.";
        for cut in 0..text.len() {
            let mut bytes = text[..cut].to_vec();
            let shown = secrets.hide(&mut bytes, 0);
            bytes.extend(&text[cut..]);
            assert_eq!(secrets.hide(&mut bytes, shown), bytes.len());
            assert_eq!(bytes, b"a [$KEY]-hus b [$KEY].");
        }
    }
}
