//! Unified hunks for the files of one step, within one allowance of time and size.

use std::time::{Duration, Instant};

use similar::TextDiff;

/// One side of a comparison: a file's bytes, or why they are not to be had.
pub type Side = Result<Vec<u8>, &'static str>;

pub struct Differ {
    /// After it, differences are still right, but may not be the smallest.
    deadline: Instant,
    input_left: usize,
    output_left: usize,
}

impl Differ {
    /// The largest file that is compared.
    pub const FILE_BYTES: usize = 1 << 20;
    /// The most files of one step that get hunks.
    pub const FILES: usize = 200;
    pub const TOO_LARGE: &str = "too large to compare";
    pub const UNKNOWN: &str = "its original is unknown";
    pub const TOO_MUCH: &str = "too much else changed";
    /// Even an empty file takes time.
    const LEAST_CHARGE: usize = 4 << 10;
    const HUNK_BYTES: usize = 64 << 10;

    pub fn within(time: Duration) -> Self {
        Self { deadline: Instant::now() + time, input_left: 4 << 20, output_left: 512 << 10 }
    }

    /// Counts bytes that had to be read to find a side.
    pub fn charge(&mut self, bytes: usize) {
        self.input_left = self.input_left.saturating_sub(bytes);
    }

    /// `sides` gives the old and the new contents. It is not called once the allowance is spent.
    pub fn hunks(
        &mut self,
        sides: impl FnOnce(&mut Self) -> (Side, Side),
    ) -> Result<String, String> {
        if self.input_left == 0 || self.output_left == 0 {
            return Err(Self::TOO_MUCH.into());
        }
        let (old, new) = sides(self);
        self.charge(Self::LEAST_CHARGE);
        let bytes = |side: &Side| side.as_ref().map_or(0, |it| it.len().min(Self::FILE_BYTES));
        self.charge(bytes(&old) + bytes(&new));
        let (new, old) = (text(new)?, text(old)?);
        if old == new {
            return Err(if new.is_empty() { "empty" } else { "its text is the same" }.into());
        }
        // Only `\n` ends a line, as for `patch`.
        let [old, new] = [&old, &new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let diff = TextDiff::configure().deadline(self.deadline).diff_slices(&old, &new);
        let mut hunks = String::new();
        for hunk in diff.unified_diff().iter_hunks() {
            hunks += &format!("{}\n", hunk.header());
            for change in hunk.iter_changes() {
                hunks += &format!("{}{}", change.tag(), change.value());
                if !hunks.ends_with('\n') {
                    hunks += "\n\\ No newline at end of file\n";
                }
                if hunks.len() > Self::HUNK_BYTES {
                    hunks.truncate(hunks.floor_char_boundary(Self::HUNK_BYTES));
                    hunks += if hunks.ends_with('\n') { "" } else { "\n" };
                    return Ok(self.spend(hunks + "\\ The difference goes on\n"));
                }
            }
        }
        Ok(self.spend(hunks))
    }

    fn spend(&mut self, hunks: String) -> String {
        self.output_left = self.output_left.saturating_sub(hunks.len());
        hunks
    }
}

fn text(side: Side) -> Result<String, &'static str> {
    let bytes = side?;
    if bytes.len() > Differ::FILE_BYTES {
        return Err(Differ::TOO_LARGE);
    }
    String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or("binary")
}
