//! The comment at the head of a derived file. It has the contract that the code was derived for, what is known of each
//! region, and a checksum that tells whether the file was edited since.

use super::file::comment;
use lanesmith::spec::Entry;
use lanesmith::syntax::Expr;
use lanesmith::types::{Scalar, Tier};
use lanesmith_runner::checksum;

/// The regions of one format and tier, each with its evidence.
pub struct Section {
    pub format: Scalar,
    pub tier: Tier,
    pub bound: f64,
    pub facts: Vec<String>,
    pub regions: Vec<[String; 2]>,
}

fn first_line(entry: &Entry) -> String {
    format!("// Written by `lanesmith derive {}` for this contract:\n", entry.key.text)
}

fn contract(entry: &Entry) -> String {
    let line = |(key, formula): (&str, &Option<Expr>)| {
        let text = Vec::from_iter(formula.as_ref()?.span.text().trim_matches(['"', '\'']).split_whitespace()).join(" ");
        Some(format!("//     {key:11}{text}\n"))
    };
    let keys = [("reference", &entry.contract.reference), ("domain", &entry.contract.domain)];
    format!("{}//\n{}//\n", first_line(entry), String::from_iter(keys.into_iter().filter_map(line)))
}

fn title(format: Scalar, tier: Tier) -> String {
    format!("// {format}, {tier}")
}

/// The whole file.
pub fn before<'a>(code: &str, entry: &Entry, sections: impl Iterator<Item = &'a Section>) -> String {
    let mut text = contract(entry);
    for Section { format, tier, bound, facts, regions } in sections {
        let width = regions.iter().map(|it| it[0].chars().count()).max().unwrap_or(0);
        text += &format!("{}, within {bound} ULP.\n", title(*format, *tier));
        text.extend((!facts.is_empty()).then(|| comment("//", &facts.join(" "))));
        text.extend(regions.iter().map(|[extent, evidence]| format!("//     {extent:width$}  {evidence}\n")));
        text += "//\n";
    }
    text += "// You may edit this file. `derive` then leaves it alone, and `show` no longer counts anything as proved.\n// ";
    checksum::between(&text, &format!("\n\n{code}"))
}

/// Whether `derive` wrote this text for this entry, edited or not.
pub fn is_derived(text: &str, entry: &Entry) -> bool {
    text.contains(first_line(entry).trim_end())
}

/// What is known of each region of an entry's derived code. It is empty for other code.
pub fn evidence(entry: &Entry, format: Scalar, tier: Tier) -> Vec<String> {
    let text = entry.body.as_ref().map_or(String::new(), |it| it.span.source.text.replace("\r\n", "\n"));
    let format = super::task::computing_format(format);
    let section =
        |tier| text.lines().skip_while(move |it| !it.starts_with(&title(format, tier))).take_while(|it| *it != "//");
    let regions = |tier| Vec::from_iter(section(tier).filter_map(|it| Some(it.strip_prefix("//     ")?.to_owned())));
    match () {
        () if !is_derived(&text, entry) => Vec::new(),
        () if checksum::is_intact(&text) != Some(true) => {
            vec!["nothing is proved, since the file was edited after `derive` wrote it".into()]
        }
        () if !text.contains(&contract(entry)) => {
            vec!["nothing is proved, since the contract has changed after `derive` wrote the file".into()]
        }
        () => Some(regions(tier)).filter(|it| !it.is_empty()).unwrap_or_else(|| regions(Tier::Precise)),
    }
}
