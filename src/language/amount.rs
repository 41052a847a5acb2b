//! Budgets and prices, as people write them.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Budget, Price, fold};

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
