//! Writes a plan as helpers of a `.lane` file.

use super::arithmetic::{Arithmetic, literal};
use super::design::{Method, function};
use super::plan::{Plan, Region};
use super::search::Search;
use super::study::Symmetry;
use super::study::facts::short;
use super::term::Node;
use indexmap::IndexMap;
use lanesmith_verify::report::ulps;
use std::ops::Range;

/// Comments are wrapped at this column.
const WIDTH: usize = 116;
/// Shorter code stands in the arm of its region, and not in a helper.
const INLINE: usize = 40;

/// No line breaks at an equals sign.
pub fn comment(marker: &str, text: &str) -> String {
    let indent = format!("{marker} ");
    let options = textwrap::Options::new(WIDTH).initial_indent(&indent).subsequent_indent(&indent).break_words(false);
    textwrap::fill(&text.replace(" = ", "\u{a0}=\u{a0}"), options).replace('\u{a0}', " ") + "\n"
}

/// An end of a region, and whether it belongs to it.
type End = Option<(f64, bool)>;

impl Search {
    /// None at an end of the line. Of two neighbours, the shorter stands for the edge between them.
    fn ends(&self, range: &Range<usize>) -> [End; 2] {
        let (cells, format) = (&self.study.cells, self.bench.format);
        let end = |own: usize, other: usize, side: usize| {
            let (own, other) = (&cells[own], cells.get(other)?);
            let inclusive = (own.ends[side], own.ends[0] == own.ends[1]);
            let is_shorter =
                literal(format, other.ends[0]).len() < literal(format, inclusive.0).len() || other.ends[0] == 0.0;
            let is_shorter = is_shorter || other.ends[0].is_infinite();
            Some(if inclusive.1 && other.ends[0] == other.ends[1] && is_shorter && inclusive.0 != 0.0 {
                (other.ends[0], false)
            } else {
                inclusive
            })
        };
        [end(range.start, range.start.wrapping_sub(1), 0), end(range.end - 1, range.end, 1)]
            .map(|it| it.map(|(x, is_in)| (x + 0.0, is_in)))
    }

    /// For a reader.
    pub fn extent(&self, cells: &Range<usize>) -> String {
        let x = self.bench.x();
        let is_narrow =
            matches!(self.ends(cells), [Some(low), Some(high)] if low.0 != high.0 && short(low.0) == short(high.0));
        let number = |value: f64| match literal(self.bench.format, value).replace("pow2(", "2^") {
            power if power.contains('^') => power.replace(')', ""),
            all_digits if is_narrow => all_digits,
            _ => short(value),
        };
        let sign = |is_in: bool| if is_in { "≤" } else { "<" };
        match self.ends(cells) {
            _ if cells.len() == 1
                && let [low, high] = self.study.cells[cells.start].ends
                && low == high =>
            {
                format!("{x} = {}", number(low + 0.0))
            }
            [None, None] => format!("any {x}"),
            [Some((low, is_in)), None] => format!("{x} {} {}", if is_in { "≥" } else { ">" }, number(low)),
            [low, Some((high, is_in))] => {
                format!(
                    "{}{x} {} {}",
                    low.map_or(String::new(), |it| format!("{} {} ", number(it.0), sign(it.1))),
                    sign(is_in),
                    number(high)
                )
            }
        }
    }

    /// The test for these stretches, which a NaN fails.
    fn condition(&self, stretches: &[Range<usize>]) -> String {
        let (x, format) = (self.bench.x(), self.bench.format);
        let test = |op: &str, (end, is_in): (f64, bool)| {
            format!("{x} {op}{} {}", if is_in { "=" } else { "" }, literal(format, end))
        };
        let of_one = |cells: &Range<usize>| match self.ends(cells) {
            _ if cells.len() == 1
                && let [low, high] = self.study.cells[cells.start].ends
                && low == high =>
            {
                format!("{x} == {}", literal(format, low + 0.0))
            }
            [None, None] => format!("{x} == {x}"),
            [low, high] => {
                Vec::from_iter(low.map(|it| test(">", it)).into_iter().chain(high.map(|it| test("<", it)))).join(" && ")
            }
        };
        Vec::from_iter(stretches.iter().map(of_one)).join(" || ")
    }

    /// Why a region has the design that it has.
    fn reason(&self, plan: &Plan, regions: &[&Region], bound: f64) -> String {
        let cells = || regions.iter().flat_map(|it| &self.study.cells[it.cells.clone()]);
        let is_outside = cells().all(|it| self.study.samples[it.samples.start].expected.bits.is_none());
        match plan.main.map(|main| cells().map(|it| self.designs[main].worst(it)).fold(0.0, f64::max)) {
            _ if is_outside => "This is outside the domain, so nothing is promised.".into(),
            _ if regions[0].design == plan.main => {
                format!("It is the cheapest design that keeps most arguments within {bound} ULP.")
            }
            Some(error) if error <= bound => "That is cheaper here than the main design.".into(),
            Some(error) if error < 1e6 => format!("The main design could err by {} ULP here.", ulps(error)),
            _ => "The main design would cancel here, or leave its range.".into(),
        }
    }

    /// The builtin that is right for each argument as it comes, if the plan has no more than that.
    fn builtin_of(&self, plan: &Plan) -> Option<&Method> {
        let method = &self.designs[plan.main.filter(|_| plan.regions.len() == 1)?].method;
        let is_call = matches!(method, Method::Formula(it) if it.arithmetic == Arithmetic::Native && matches!(it.lowered.node(), Node::Call(_, args) if *args == [self.bench.x()]));
        let has_its_zeros = self.study.symmetry != Some(Symmetry::Odd { at_zero_too: false });
        (is_call && has_its_zeros && self.bench.rounded(&self.study.at_nan).is_nan()).then_some(method)
    }

    /// The helper with this name, and all that it calls.
    pub fn helpers(&self, plan: &Plan, bound: f64, name: &str) -> String {
        let (bench, x) = (&self.bench, self.bench.x().to_string());
        if let Some(method) = self.builtin_of(plan) {
            return comment("///", &format!("This is {}.", method.describe(bench))) + &method.helpers(bench, name);
        }
        let mut by_design = IndexMap::<(bool, usize), Vec<&Region>>::new();
        for region in &plan.regions {
            by_design
                .entry((plan.is_usual(region), region.design.expect("the plan has no gap")))
                .or_default()
                .push(region);
        }
        by_design.sort_by_cached_key(|&(_, design), _| (Some(design) == plan.main, self.designs[design].is_trivial()));

        let (mut helpers, mut arms) = (Vec::new(), [Vec::new(), Vec::new()]);
        for (&(is_usual, design), regions) in &by_design {
            let (method, own) = (
                &self.designs[design].method,
                format!(
                    "{name}_{}",
                    if Some(design) == plan.main { "main".into() } else { (helpers.len() + 1).to_string() }
                ),
            );
            let extent = Vec::from_iter(regions.iter().map(|it| self.extent(&it.cells))).join(" or ");
            let reason = self.reason(plan, regions, bound);
            let about = format!("For {extent}: {}. {reason}", method.describe(bench));
            let code = match &method.lines(bench, &own)[..] {
                [line] if matches!(method, Method::Constant(_)) => line.clone(),
                [line] if line.len() < INLINE => {
                    comment("//", &format!("This is {}. {reason}", method.kind(bench))) + line
                }
                _ => {
                    helpers.push(comment("///", &about) + &method.helpers(bench, &own));
                    bench.call(&own)
                }
            };
            let test = self.condition(&Vec::from_iter(regions.iter().map(|it| it.cells.clone())));
            arms[usize::from(is_usual)].push((
                if is_usual || self.designs[design].is_trivial() { test } else { format!("unlikely({test})") },
                code,
            ));
        }

        let [mut rare, mut usual] = arms;
        let mut stretches = Vec::<Range<usize>>::new();
        for region in plan.regions.iter().filter(|it| plan.is_usual(it)) {
            match stretches.last_mut() {
                Some(last) if last.end == region.cells.start => last.end = region.cells.end,
                _ => stretches.push(region.cells.clone()),
            }
        }
        let at_nan = literal(bench.format, bench.rounded(&self.study.at_nan));
        let otherwise = match rare.is_empty() {
            true if plan.main.is_some_and(|it| self.designs[it].is_trivial()) => {
                format!("{at_nan} as {}", bench.format)
            }
            true => at_nan,
            false => {
                rare.retain(|it| it.1 != at_nan);
                rare.push((String::new(), at_nan));
                let rare = function(&bench.helper_head(&format!("{name}_rare")), &[chain(&rare)]);
                helpers.insert(0, format!("/// The arguments that are rare, and NaN.\n#[cold]\n{rare}"));
                bench.call(&format!("{name}_rare"))
            }
        };
        usual.insert(0, (format!("unlikely(!({}))", self.condition(&stretches)), otherwise));
        let lines = match self.study.symmetry {
            None => vec![chain(&usual)],
            Some(symmetry) => {
                let [given, y] = ["given", "y"].map(|it| bench.names().fresh(it));
                match symmetry.unfolded(&given, &y) {
                    None => vec![format!("let {x} = {};", symmetry.folded(&x)), chain(&usual)],
                    Some(last) => vec![
                        format!("let ({given}, {x}) = ({x}, {});", symmetry.folded(&x)),
                        format!("let {y} = {};", chain(&usual)),
                        last,
                    ],
                }
            }
        };
        [vec![function(&bench.helper_head(name), &lines)], helpers].concat().join("\n")
    }
}

/// An `if` of these conditions and their code. The last condition is not tested.
fn chain(arms: &[(String, String)]) -> String {
    let block = |code: &str| format!("{{\n    {}\n}}", code.replace('\n', "\n    "));
    match arms {
        [(_, only)] => only.clone(),
        [first @ .., (_, last)] => {
            String::from_iter(first.iter().map(|(test, code)| format!("if {test} {} else ", block(code))))
                + &block(last)
        }
        [] => String::new(),
    }
}
