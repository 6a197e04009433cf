//! Which arms, loops and table entries of a builtin's own code the judged inputs reach.

use crate::primitives::SPEC;
use lanesmith::Span;
use lanesmith::ir::{Function, FunctionId, Inst, Op, Program, Role, Site, SiteKind, Stmt};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// A comment that starts so, on the lines just above a choice, says why a part of it cannot be reached.
const REASON: &str = "// unreached:";

/// Which code a subject answers for. The builtins and the standard primitives that it calls answer for themselves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ownership {
    /// Its body and its helpers.
    Builtin,
    /// The primitive that it wraps.
    Wrapper,
}

impl Ownership {
    /// Whether a call from its own code leads to more of that.
    pub fn passes_to(self, callee: &Function, in_primitive: bool, is_from_root: bool) -> bool {
        callee.code().is_some()
            && match callee.role {
                _ if self == Self::Wrapper && is_from_root => true,
                Role::Helper => !in_primitive,
                Role::Operation => callee.origin.is_some() && callee.unit.lock > 0,
                Role::Builtin => false,
            }
    }

    pub fn has(self, site: &Site, is_in_root: bool) -> bool {
        !site.in_primitive || self == Self::Wrapper && is_in_root
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    If,
    Loop,
    Table(usize),
}

/// One `if`, loop or table, as the report has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Choice {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub kind: Kind,
    /// The first float type of its function, or else nothing: such code is for each format a derivation of its own.
    pub format: String,
    /// Of an `if`, 0 is the first arm and 1 the other.
    pub unreached: BTreeSet<usize>,
    pub reason: Option<String>,
}

impl Kind {
    fn of(site: &Site) -> Self {
        match site.kind {
            SiteKind::If => Self::If,
            SiteKind::Loop => Self::Loop,
            SiteKind::Table(entries) => Self::Table(entries),
        }
    }

    pub fn parts(self) -> usize {
        match self {
            Self::If => 2,
            Self::Loop => 1,
            Self::Table(entries) => entries,
        }
    }
}

impl Choice {
    fn new(site: &Site, owner: &Function, ownership: Ownership) -> Self {
        let (Span { source, range }, kind) = (&site.span, Kind::of(site));
        let before = source.text.get(..range.start).unwrap_or_default();
        let (above, own) = before.rsplit_once('\n').unwrap_or(("", before));
        let comments = Vec::from_iter(
            above.lines().rev().map(str::trim).take_while(|it| it.starts_with("//") || it.starts_with("#[")),
        );
        let reason = comments.iter().position(|it| it.starts_with(REASON)).map(|first| {
            let lines = comments[..=first].iter().rev().take_while(|it| it.starts_with("// "));
            Vec::from_iter(lines.map(|it| it.trim_start_matches(REASON).trim_start_matches("//").trim())).join(" ")
        });
        let is_wrapper = ownership == Ownership::Wrapper && source.path.ends_with(SPEC);
        let format = owner.params.iter().map(|(_, ty)| ty.scalar).find(|ty| ty.is_float());
        Self {
            file: if is_wrapper { SPEC } else { &source.path }.into(),
            line: before.matches('\n').count() + 1,
            column: own.chars().count() + 1,
            kind,
            format: format.map(|ty| ty.to_string()).unwrap_or_default(),
            unreached: (0..kind.parts()).collect(),
            reason: reason.filter(|it| !it.is_empty()),
        }
    }

    pub fn place(&self) -> String {
        let format = if self.format.is_empty() { String::new() } else { format!(" ({})", self.format) };
        format!("{}:{}:{}{format}", self.file, self.line, self.column)
    }

    /// What of it is not reached.
    pub fn lack(&self) -> String {
        let parts = Vec::from_iter(self.unreached.iter().copied());
        match (self.kind, &parts[..]) {
            (Kind::If, [0]) => "the first arm".into(),
            (Kind::If, [1]) => "the `else` arm".into(),
            (Kind::If, _) => "both arms".into(),
            (Kind::Loop, _) => "the body of the loop".into(),
            (Kind::Table(entries), _) => {
                let run = |run: &[usize]| match run {
                    [first, .., last] => format!("{first} to {last}"),
                    _ => run[0].to_string(),
                };
                let runs = Vec::from_iter(parts.chunk_by(|a, b| a + 1 == *b).map(run));
                format!("{} {} of {entries}", if parts.len() == 1 { "entry" } else { "entries" }, runs.join(", "))
            }
        }
    }
}

/// Each choice once, with what none of its copies reaches.
pub fn merged<'c>(choices: impl IntoIterator<Item = &'c Choice>) -> Vec<Choice> {
    let mut all = BTreeMap::new();
    for it in choices {
        let known = all.entry((&it.file, it.line, it.column, it.kind, &it.format)).or_insert_with(|| it.clone());
        known.unreached.retain(|part| it.unreached.contains(part));
    }
    all.into_values().collect()
}

/// How many parts these choices have that are reached, and how many in all.
pub fn tally(choices: &[Choice]) -> (usize, usize) {
    let all = choices.iter().map(|it| it.kind.parts()).sum::<usize>();
    (all.saturating_sub(choices.iter().map(|it| it.unreached.len()).sum()), all)
}

/// The choices of one subject's code, as runs reach them.
pub struct Reached {
    choices: BTreeMap<(FunctionId, usize, usize, Kind), Choice>,
    functions: BTreeSet<FunctionId>,
    /// The cases that were the first to reach a part.
    pub first_hits: Vec<usize>,
}

fn key(site: &Site, owner: FunctionId) -> (FunctionId, usize, usize, Kind) {
    (owner, site.span.range.start, site.span.range.end, Kind::of(site))
}

impl Reached {
    pub fn new(program: &Program, root: FunctionId, ownership: Ownership) -> Self {
        let (mut choices, mut functions, mut pending) = (BTreeMap::new(), BTreeSet::new(), vec![root]);
        while let Some(id) = pending.pop() {
            let Some(code) = program[id].code().filter(|_| functions.insert(id)) else { continue };
            code.block.walk(&mut |stmt| {
                let site = match stmt {
                    Stmt::If { site, .. } => Some(site),
                    Stmt::Let(results, Inst { op, .. }) => {
                        let result = results.first().map(|&value| &code[value]);
                        let in_primitive = result.is_some_and(|it| it.in_primitive);
                        let callee = if let Op::Call(callee) = *op { Some(callee) } else { None };
                        pending
                            .extend(callee.filter(|&it| ownership.passes_to(&program[it], in_primitive, id == root)));
                        result.and_then(|it| it.site.as_ref())
                    }
                    _ => None,
                };
                if let Some(site) = site.filter(|site| ownership.has(site, id == root)) {
                    choices.entry(key(site, id)).or_insert_with(|| Choice::new(site, &program[id], ownership));
                }
            });
        }
        Self { choices, functions, first_hits: Vec::new() }
    }

    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        self.functions.iter().copied()
    }

    /// `chooser` has the condition or the index in each lane of each case, and `used` says which cases need the choice.
    pub fn mark(&mut self, site: &Site, owner: FunctionId, chooser: &[u64], used: &[bool]) {
        let Some(choice) = self.choices.get_mut(&key(site, owner)).filter(|it| !it.unreached.is_empty()) else {
            return;
        };
        let lanes = chooser.len() / used.len();
        for (at, &value) in chooser.iter().enumerate().filter(|(at, _)| used[at / lanes]) {
            let part =
                if let Kind::Table(entries) = choice.kind { value as usize % entries } else { usize::from(value == 0) };
            if choice.unreached.remove(&part) {
                self.first_hits.push(at / lanes);
            }
        }
    }

    pub fn is_complete(&self) -> bool {
        self.choices.values().all(|it| it.unreached.is_empty())
    }

    pub fn choices(&self) -> Vec<Choice> {
        merged(self.choices.values())
    }
}
