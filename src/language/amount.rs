//! Numbers, durations, budgets and prices, as people write them.

use std::cmp::Ordering;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::Fault;
use super::spelling::quoted;
use crate::model::{Budget, Place, Price, fold};

const CENTURY: Duration = Duration::from_secs(100 * 366 * 24 * 3600);

/// A comma only ever groups thousands, so `1,50` is refused and not read as 150.
const NUMBER: &str = r"([0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?|\.[0-9]+)";

fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("^(?:{})$", pattern.replace(' ', r"\s*").replace('N', NUMBER)))
        .expect("the patterns of this file are valid")
}

fn number(text: &str) -> Option<f64> {
    text.replace(',', "").parse().ok().filter(|number: &f64| number.is_finite())
}

/// `$5`, `5 dollars`, `200k tokens`, `1.5m tokens`. It is more than nothing.
pub fn budget(text: &str) -> Option<Budget> {
    static DOLLARS: LazyLock<Regex> =
        LazyLock::new(|| whole(r"(?:\$|usd) N|N (?:\$|usd|dollars?)"));
    static TOKENS: LazyLock<Regex> = LazyLock::new(|| whole("N (k|m|million|) tokens?"));
    let text = fold(text);
    let budget = if let Some(found) = DOLLARS.captures(&text) {
        Budget::Dollars(number(found.extract::<1>().1[0])?)
    } else {
        let (_, [count, scale]) = TOKENS.captures(&text)?.extract();
        let scale = match scale {
            "" => 1.0,
            "k" => 1e3,
            _ => 1e6,
        };
        Budget::Tokens((number(count)? * scale).round() as u64)
    };
    (budget.amount() > 0.0).then_some(budget)
}

/// `3, 15`, `$3 / $15`, `$3 in, $15 out`, `input 3, output 15`.
pub fn price(text: &str) -> Option<Price> {
    static PRICE: LazyLock<Regex> = LazyLock::new(|| {
        let side = |word| format!(r"(?:{word}(?:put)?:?)? \$? N (?:{word}(?:put)?)?");
        let unit = "(?:per (?:million|1?m) (?:tokens)?)?";
        whole(&format!(r"\[? {} (?:,|/|and|\s) {} {unit}\]?", side("in"), side("out")))
    });
    let text = fold(text);
    let (_, [input, output]) = PRICE.captures(&text)?.extract();
    Some(Price { input: number(input)?, output: number(output)? })
}

#[derive(Clone, Copy)]
pub enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let real = || text.parse().ok().filter(|real: &f64| real.is_finite()).map(Self::Real);
        let number = text.parse().ok().map(Self::Whole).or_else(real);
        number.ok_or_else(|| format!("{} is not a number", quoted(text)))
    }

    pub fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Whole(this), Self::Whole(other)) => this.cmp(&other),
            _ => self.real().partial_cmp(&other.real()).unwrap_or(Ordering::Equal),
        }
    }

    fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }
}

pub fn duration(text: &str, place: Place) -> Result<Duration, Fault> {
    let fault = |why: &str| Fault::new(place, format!("{} is {why}", quoted(text)));
    if text.split(|character: char| !character.is_alphabetic()).any(|unit| unit == "M") {
        return Err(fault("either minutes or months").suggest("write `m`, `minutes` or `months`"));
    }
    match humantime::parse_duration(&text.trim().to_lowercase()) {
        Ok(duration) if duration <= CENTURY => Ok(duration),
        Ok(_) => Err(fault("longer than the limit of 100 years")),
        Err(_) => Err(fault("not a duration")
            .suggest("write a number and a unit, as in `500ms`, `30s`, `10m`, `2h` or `1d`")),
    }
}
