//! What agents use, and how much they may.

use std::fmt;
use std::ops::Add;

use serde::{Deserialize, Serialize};

/// `None` is unknown, which is never the same as zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub usd: Option<f64>,
    pub tokens: Option<Tokens>,
}

/// Cached input counts as input, and reasoning as output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

impl Cost {
    /// Dollars without the noise that binary fractions leave in a sum.
    pub fn rounded(usd: f64) -> f64 {
        Some((usd * 1e10).round() / 1e10).filter(|usd| usd.is_finite()).unwrap_or(usd)
    }

    /// Works out the dollars, where the agent gave none.
    pub fn priced(self, price: Option<Price>) -> Self {
        let worked_out = price.zip(self.tokens).map(|(price, tokens)| {
            (tokens.input as f64 * price.input + tokens.output as f64 * price.output) / 1e6
        });
        Self { usd: self.usd.or(worked_out.map(Self::rounded)), ..self }
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.usd, self.tokens) {
            (Some(usd), _) => Budget::Dollars(usd).fmt(f),
            (None, Some(tokens)) => {
                write!(f, "$? ({})", Budget::Tokens(tokens.input.saturating_add(tokens.output)))
            }
            (None, None) => f.write_str("$?"),
        }
    }
}

/// A sum of costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub usd: f64,
    pub tokens: u64,
    /// How many of its parts had no known dollars, so that `usd` is only a lower bound.
    pub unpriced: u64,
    /// The tokens that those parts are known to have used.
    pub unpriced_tokens: u64,
    /// The part of `tokens` that was output.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub output_tokens: u64,
}

impl Spent {
    /// What it has that an earlier figure lacks, if anything.
    pub fn beyond(self, earlier: Self) -> Option<Self> {
        // The figure may be another garden's, and a sum must stay finite.
        const MOST_DOLLARS: f64 = 1e12;
        let more = Self {
            usd: Cost::rounded((self.usd.min(MOST_DOLLARS) - earlier.usd).max(0.0)),
            tokens: self.tokens.saturating_sub(earlier.tokens),
            unpriced: self.unpriced.saturating_sub(earlier.unpriced),
            unpriced_tokens: self.unpriced_tokens.saturating_sub(earlier.unpriced_tokens),
            output_tokens: self.output_tokens.saturating_sub(earlier.output_tokens),
        };
        (more != Self::default()).then_some(more)
    }
}

impl From<Spent> for Cost {
    fn from(Spent { usd, tokens, unpriced, output_tokens: output, .. }: Spent) -> Self {
        let tokens =
            (tokens > 0).then_some(Tokens { input: tokens.saturating_sub(output), output });
        Self { usd: (unpriced == 0).then_some(usd), tokens }
    }
}

impl From<Cost> for Spent {
    fn from(Cost { usd, tokens }: Cost) -> Self {
        let output_tokens = tokens.map_or(0, |tokens| tokens.output);
        let tokens = tokens.map_or(0, |tokens| tokens.input.saturating_add(tokens.output));
        Self {
            usd: usd.unwrap_or(0.0),
            tokens,
            unpriced: usd.is_none().into(),
            unpriced_tokens: if usd.is_none() { tokens } else { 0 },
            output_tokens,
        }
    }
}

impl Add for Spent {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        let tokens = self.tokens.saturating_add(other.tokens);
        Self {
            usd: Cost::rounded(self.usd + other.usd),
            tokens,
            unpriced: self.unpriced.saturating_add(other.unpriced),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            unpriced_tokens: self.unpriced_tokens.saturating_add(other.unpriced_tokens),
        }
    }
}

impl fmt::Display for Spent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.unpriced {
            0 => Budget::Dollars(self.usd).fmt(f),
            _ if self.usd == 0.0 => f.write_str("$?"),
            _ => write!(f, "{} + ?", Budget::Dollars(self.usd)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Budget {
    Dollars(f64),
    Tokens(u64),
}

impl Budget {
    pub fn amount(self) -> f64 {
        match self {
            Self::Dollars(usd) => usd,
            Self::Tokens(tokens) => tokens as f64,
        }
    }

    /// So much, in this budget's unit.
    pub fn of(self, amount: f64) -> Self {
        match self {
            Self::Dollars(_) => Self::Dollars(amount),
            Self::Tokens(_) => Self::Tokens(amount.ceil() as u64),
        }
    }

    pub fn has_unit_of(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    /// What `spent` comes to, in this budget's unit.
    pub fn used(self, spent: Spent) -> Self {
        match self {
            Self::Dollars(_) => Self::Dollars(spent.usd),
            Self::Tokens(_) => Self::Tokens(spent.tokens),
        }
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Dollars(usd) if usd > 0.0 && usd < 0.0001 => f.write_str("<$0.0001"),
            Self::Dollars(usd) if usd > 0.0 && usd < 0.1 => write!(f, "${usd:.4}"),
            Self::Dollars(usd) => write!(f, "${usd:.2}"),
            Self::Tokens(tokens @ ..10_000) => write!(f, "{tokens} tokens"),
            Self::Tokens(tokens) => write!(f, "{}k tokens", tokens / 1000),
        }
    }
}
