//! What keeps a script from holding the engine up, or filling its memory or its stack.

use super::value::{Fields, Value};
use super::{Flow, Here, Stop};

/// What a script may do between one return and the next. The engine waits for all of it.
const MOST_STEPS: usize = 1_000_000;
/// Copying this much text counts as a step.
const BYTES_IN_A_STEP: usize = 512;
/// Bodies and values inside one another, through blocks too. Each takes room on the stack.
const DEEPEST: usize = 256;
const MOST_BYTES: usize = 64 << 20;
pub const DEEPEST_VALUE: usize = 64;

impl Here<'_> {
    fn limit(self, message: String) -> Stop {
        Stop::Limit(self.fault("limit-reached", message))
    }

    pub(super) fn spend(self, steps: usize) -> Flow<()> {
        if self.strand.folder.exchange.add_work(steps) <= MOST_STEPS {
            return Ok(());
        }
        Err(self.limit(format!("it passed the limit of {MOST_STEPS} steps with no call returning")))
    }

    pub(super) fn spend_on_bytes(self, bytes: usize) -> Flow<()> {
        self.spend(bytes / BYTES_IN_A_STEP)
    }

    pub(super) fn deeper(self) -> Flow<Self> {
        self.spend(1)?;
        if self.depth >= DEEPEST {
            return Err(self.limit(format!(
                "it passed the limit of {DEEPEST} levels of nesting and recursion"
            )));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }

    /// Pays, once, for the items and fields that may be read from a text.
    pub(super) fn opened(self, value: &Value) -> Flow<&Value> {
        if let Value::Text(text) = value
            && !text.is_paid_for.replace(true)
        {
            let is_mark = |byte: &u8| matches!(byte, b',' | b'\n' | b'[' | b'{');
            self.spend_on_bytes(text.text.len() * 8)?;
            self.spend(text.text.bytes().filter(is_mark).count())?;
        }
        Ok(value)
    }

    pub(super) fn list(self, items: Vec<Value>) -> Flow {
        self.bounded(items.into())
    }

    pub(super) fn object(self, fields: Fields) -> Flow {
        self.bounded(fields.into())
    }

    pub(super) fn bounded(self, value: Value) -> Flow {
        self.fits(value.bytes())?;
        if value.depth() > DEEPEST_VALUE {
            return Err(self
                .limit(format!("a value passed the limit of {DEEPEST_VALUE} levels of nesting")));
        }
        Ok(value)
    }

    pub(super) fn fits(self, bytes: usize) -> Flow<()> {
        if bytes > MOST_BYTES {
            return Err(self.limit(format!("a value passed the limit of {} MiB", MOST_BYTES >> 20)));
        }
        Ok(())
    }

    /// Its text, paid for. Writing JSON is much slower than copying.
    pub(super) fn text(self, value: &Value) -> Flow<String> {
        let is_json = value.depth() > 0;
        self.spend_on_bytes(value.bytes().saturating_mul(if is_json { 4 } else { 1 }))?;
        Ok(value.text().into_owned())
    }
}
