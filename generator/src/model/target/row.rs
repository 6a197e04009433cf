//! A row: how a target does one operation, by an instruction or by an expansion.

use super::row_file::RowTable;
use super::{RegisterBits, TargetFile, Variant};
use crate::base::{Language, Result, Scalar, Source, Span, Spanned};
use crate::model::{Bindings, Needs, types_named};
use crate::syntax::{self, Expr, Name, Template};
use std::sync::Arc;
use wildmatch::WildMatch;

#[derive(Debug)]
pub struct Row {
    pub op: Name,
    pub span: Span,
    /// Globs of the variants that it is for, and a condition on their capabilities. It beats a row that has neither.
    pub variants: Option<Vec<WildMatch>>,
    pub needs: Option<Needs>,
    /// The values of the operation's `T` and `D`. `None` is any.
    pub types: Option<Vec<Scalar>>,
    pub to: Option<Vec<Scalar>>,
    /// The longest table that a `lookup` row can index.
    pub entries: Option<u32>,
    /// A condition on the operation's other parameters. It beats a row that has none.
    pub condition: Option<Expr>,
    pub lanes: Lanes,
    /// The integer type that the instruction gives, where that is not the operation's.
    pub returns: Option<Scalar>,
    pub spellings: Vec<(Language, Template)>,
    pub expand: Option<Expr>,
    /// It keeps a less specific row from replacing the generic body.
    pub is_generic: bool,
    /// What a file that has the spelling must declare.
    pub preambles: Vec<(Language, String)>,
    /// The documented error of an approximate instruction.
    pub ulp: Option<f64>,
}

#[derive(Debug)]
pub enum Lanes {
    /// Any width in OpenCL C and LLVM IR; each of the variant's registers in Rust.
    Any,
    One,
    /// As many as fit in registers of these sizes.
    Registers(Vec<RegisterBits>),
}

impl Row {
    pub(super) fn new(
        op: &Spanned<String>,
        table: &Spanned<RowTable>,
        source: &Arc<Source>,
        target: &TargetFile,
    ) -> Result<Self> {
        let variants = &Vec::from_iter(target.variant.keys().map(|it| it.get_ref().as_str()));
        let at = |text: &Spanned<String>| Span::new(source, text.span());
        let name = |text: &Spanned<String>| Name { text: text.get_ref().clone(), span: at(text) };
        let types = |listed: &Vec<Spanned<String>>| -> Result<_> {
            Ok(listed.iter().map(|it| types_named(it.get_ref(), &at(it))).collect::<Result<Vec<_>>>()?.concat())
        };
        let matching = |glob: &Spanned<String>| {
            let pattern = WildMatch::new(glob.get_ref());
            let unknown = || at(glob).error(format!("no variant matches `{glob}`")).suggest(glob.get_ref(), variants);
            if variants.iter().any(|it| pattern.matches(it)) { Ok(pattern) } else { Err(unknown()) }
        };
        let (span, table) = (Span::new(source, table.span()), table.get_ref());
        let spellings = [(Language::Clc, &table.clc), (Language::Llvm, &table.llvm), (Language::Rust, &table.rust)];
        let spellings: Vec<_> = spellings
            .into_iter()
            .filter_map(|(language, text)| Some((language, Template::new(name(text.as_ref()?)))))
            .collect();
        let preambles = [(Language::Clc, &table.clc_preamble), (Language::Llvm, &table.llvm_preamble)];
        let preambles = preambles
            .into_iter()
            .filter_map(|(language, text)| Some((language, text.as_ref()?.get_ref().trim().into())));
        let code = |text: &Option<Spanned<String>>| {
            text.as_ref().map(|it| syntax::parse_body(&syntax::Text::string(source, it))).transpose()
        };
        if [!spellings.is_empty(), table.expand.is_some(), table.generic].iter().filter(|&&it| it).count() != 1 {
            return Err(span.error("a row has either `expand`, or spellings (`clc`, `llvm`, `rust`), or `generic`"));
        }
        let lanes = match (&table.bits, table.scalar) {
            (None, false) => Lanes::Any,
            (None, true) => Lanes::One,
            (Some(bits), false) if !bits.is_empty() => Lanes::Registers(bits.clone()),
            _ => return Err(span.error("a row is either `scalar` or has one or more sizes in `bits`")),
        };
        let named =
            table.variants.as_ref().map(|it| it.iter().map(matching).collect::<Result<Vec<_>>>()).transpose()?;
        let needs = code(&table.needs)?.map(|condition| Needs::new(condition, &Bindings::default()));
        for (needs, answer) in needs.iter().flat_map(|it| [(it, false), (it, true)]) {
            needs.are_met(&Bindings::default(), |_| answer)?;
        }
        Ok(Self {
            op: name(op),
            span,
            variants: named,
            needs,
            types: table.types.as_ref().map(types).transpose()?,
            to: table.to.as_ref().map(types).transpose()?,
            entries: table.entries,
            lanes,
            returns: table.returns.as_ref().map(|it| Ok(types_named(it.get_ref(), &at(it))?[0])).transpose()?,
            spellings,
            expand: code(&table.expand)?,
            is_generic: table.generic,
            condition: code(&table.condition)?,
            preambles: preambles.collect(),
            ulp: table.ulp,
        })
    }

    /// The version is that of the program's chip, and decides the variant's `link_time` capabilities.
    pub(crate) fn holds_on(&self, variant: Variant, version: u32) -> bool {
        let has = |name: &str| variant.table.link_time.get(name).map_or(variant.has(name), |&least| version >= least);
        self.names(variant)
            && self.needs.as_ref().is_none_or(|it| it.are_met(&Bindings::default(), has).unwrap_or(false))
    }

    pub(crate) fn names(&self, variant: Variant) -> bool {
        self.variants.as_ref().is_none_or(|globs| globs.iter().any(|it| it.matches(variant.name)))
    }

    pub fn spelling(&self, language: Language) -> Option<&Template> {
        self.spellings.iter().find(|(known, _)| *known == language.of_rows()).map(|(_, spelling)| spelling)
    }
}
