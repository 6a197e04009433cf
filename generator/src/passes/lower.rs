//! Binds each operation to the target's row for it: an instruction, spelt for each number of lanes, or an expansion.
//!
//! An instruction keeps the generic body as its meaning, which is what the interpreter runs.

use super::parts::in_parts;
use super::{Context, widen};
use crate::base::{Errors, Language, Result, Scalar};
use crate::check::{Declaration, Specialiser, Subject};
use crate::ir::{Core, Form, Function, LOOKUP, Role};
use crate::model::{Bindings, Case, Catalog, Effect, Lanes, RegisterBits, Row, Target, Variant};
use crate::syntax::{Expr, Spelling};
use std::collections::BTreeSet;
use strum::VariantArray;

struct Operation<'a> {
    name: String,
    effect: Effect,
    bindings: &'a Bindings,
    /// The length of the table, for a lookup.
    entries: usize,
    function: &'a Function,
}

enum Lowered<'a> {
    /// The operation keeps its generic body, for want of a row or because this one says so.
    Generic(Option<&'a Row>),
    Expansion(&'a Row, &'a Expr),
    Instruction(Vec<Form>),
}

impl<'a> Operation<'a> {
    /// `None` for a function that no row can replace.
    fn of(catalog: &Catalog, declaration: &'a Declaration, function: &'a Function) -> Option<Self> {
        let (name, entries, effect) = match &declaration.subject {
            _ if function.role != Role::Operation => return None,
            &Subject::Entry(id) => match catalog.get(id) {
                (entry, _) if entry.kind.is_inline() => return None,
                (entry, instance) => (instance.name.at(1), 0, entry.kind.effect()),
            },
            Subject::Core(op, ..) => (op.to_string(), 0, Effect::None),
            Subject::Table(.., entries) => (LOOKUP.into(), entries.len(), Effect::None),
            Subject::Rounded(_) | Subject::Stage(..) | Subject::Fallback(_) | Subject::Helper(..) => return None,
        };
        Some(Self { name, effect, bindings: &declaration.header.bindings, entries, function })
    }

    /// The most specific of the rows that match it, on a chip of this version.
    fn rows<'t>(&self, variant: Variant<'t>, version: u32, language: Language) -> Result<Vec<&'t Row>> {
        let (ty, to) = (self.bindings.ty(), self.bindings.to());
        // No row knows a type that the device lacks, wherever the signature has it.
        let signature = self.function.params.iter().map(|(_, ty)| ty).chain(&self.function.results);
        let mut types = signature.map(|it| it.scalar).chain(ty).chain(to);
        if language.is_for_kernels() && types.any(|ty| variant.stored(ty) != ty.stored()) {
            return Ok(Vec::new());
        }
        // An instruction that takes any type does not know a format that is stored as an integer.
        let allows = |listed: &Option<Vec<Scalar>>, ty: Option<Scalar>| match listed {
            Some(listed) => ty.is_some_and(|ty| listed.contains(&ty)),
            None => ty.is_none_or(|ty| ty.stored() == ty),
        };
        let candidates = (variant.target.rows.iter())
            .filter(|row| row.op.text == self.name && allows(&row.types, ty) && allows(&row.to, to))
            .filter(|row| row.entries.is_none_or(|most| self.entries <= most as usize))
            .filter(|row| row.is_generic || row.expand.is_some() || row.spelling(language).is_some())
            .filter(|row| row.holds_on(variant, version));
        let mut rows = Vec::new();
        for row in candidates {
            if row.condition.as_ref().map_or(Ok(true), |condition| self.bindings.holds(condition))? {
                rows.push(row);
            }
        }
        let is_general = |row: &Row| row.variants.is_none() && row.needs.is_none();
        let rank = |row: &&Row| (is_general(row), row.condition.is_none(), row.entries.unwrap_or(u32::MAX));
        let best = rows.iter().map(rank).min();
        rows.retain(|row| Some(rank(row)) == best);
        Ok(rows)
    }
}

/// The versions of chip, in order, from which on a function has other rows than before.
pub(super) fn versions(
    specialiser: &Specialiser,
    declaration: &Declaration,
    function: &Function,
    language: Language,
) -> Result<Vec<u32>> {
    let (variant, mut versions) = (specialiser.variant, Vec::new());
    let Some(operation) = Operation::of(&specialiser.project.catalog, declaration, function) else {
        return Ok(versions);
    };
    let spans = |version| Ok(Vec::from_iter(operation.rows(variant, version, language)?.iter().map(|it| &it.span)));
    for &version in BTreeSet::from_iter(variant.table.link_time.values()) {
        versions.extend((spans(version)? != spans(version.saturating_sub(1))?).then_some(version));
    }
    Ok(versions)
}

pub fn run(context: &mut Context, function: &mut Function) -> Result<()> {
    let (declaration, variant) = (context.declaration, context.specialiser.variant);
    let operation = Operation::of(&context.specialiser.project.catalog, declaration, function);
    let Some((language, operation)) = context.lowering.language.zip(operation) else { return Ok(()) };
    let rows = operation.rows(variant, context.lowering.version.unwrap_or(0), language)?;
    let (lowered, Operation { name, effect, bindings, .. }) =
        (choose(&operation, &rows, variant, language)?, operation);
    let width = bindings.lanes();
    let mut forms = match lowered {
        // The body of an effect only tells the interpreter what it means.
        Lowered::Generic(_) if effect != Effect::None && language.is_for_kernels() => {
            let error = declaration.at.error(format!("{variant} has no row for `{name}`, which has no generic body"));
            return Err(error.help(format!("add `[[op.{name}]]` to a file in the target's folder")));
        }
        Lowered::Generic(row) => {
            context.rows_used.extend(row.map(|row| row.span.clone()));
            return Ok(());
        }
        Lowered::Expansion(row, body) => {
            context.rows_used.push(row.span.clone());
            return context.redefine(function, |checker| checker.body(body));
        }
        Lowered::Instruction(forms) => forms,
    };
    if forms.iter().all(context.lowering.accepts) {
        if let Some(width) = width {
            let (form, parts) = widen::split(&forms, width);
            if let Some(lanes) = form.lanes.filter(|&lanes| lanes != width) {
                let at = &form.row;
                return context
                    .redefine(function, |checker| Ok((in_parts(checker, &name, lanes, &parts, at)?, at.clone())));
            }
            forms = vec![Form { lanes: None, ..form.clone() }];
        }
        context.rows_used.extend(forms.iter().map(|form| form.row.clone()));
        function.forms = forms;
    }
    context.lowering.language = None;
    Ok(())
}

fn choose<'a>(operation: &Operation, rows: &[&'a Row], variant: Variant, language: Language) -> Result<Lowered<'a>> {
    let (ty, to) = (operation.bindings.ty(), operation.bindings.to());
    if rows.is_empty() {
        return Ok(Lowered::Generic(None));
    }
    // Equal rows may share an operation only if each has its own numbers of lanes.
    let mut forms: Vec<Form> = Vec::new();
    for &row in rows {
        let ambiguous = |other| {
            let types: Vec<_> = ty.iter().chain(&to).map(Scalar::to_string).collect();
            let message = format!(
                "two rows match `{}` on {} equally, for {variant} in {language}",
                operation.name,
                types.join(" to ")
            );
            row.span
                .error(message)
                .note(|| format!("the other row is at {other:?}"))
                .help("remove one, or narrow it by `variants`, `types` or `where`")
        };
        if row.spellings.is_empty() {
            if rows.len() > 1 {
                return Err(ambiguous(rows[usize::from(forms.is_empty())].span.clone()));
            }
            return Ok(row.expand.as_ref().map_or(Lowered::Generic(Some(row)), |body| Lowered::Expansion(row, body)));
        }
        for form in spell(row, operation, variant, language)? {
            if let Some(other) = forms.iter().find(|it| it.lanes.zip(form.lanes).is_none_or(|(a, b)| a == b)) {
                return Err(ambiguous(other.row.clone()));
            }
            forms.push(form);
        }
    }
    forms.sort_by_key(|form| form.lanes);
    Ok(Lowered::Instruction(forms))
}

fn spell(row: &Row, operation: &Operation, variant: Variant, language: Language) -> Result<Vec<Form>> {
    let Some(spelling) = row.spelling(language) else { return Ok(Vec::new()) };
    let Function { params, results, .. } = operation.function;
    let types = params.iter().map(|(_, ty)| ty).chain(results);
    let is_whole = params.is_empty() || types.clone().any(|ty| !ty.is_scalar());
    // The registers of an operation on whole vectors are those of its `T`, whatever its indices take.
    let own = operation.bindings.ty().filter(|_| is_whole).map(Scalar::bits);
    let widest = own.or(types.map(|ty| ty.scalar.bits()).max()).unwrap_or(1);
    let registers = |sizes: &[RegisterBits]| sizes.iter().map(|bits| (Some(bits.0), Some(bits.0 / widest))).collect();
    let cases: Vec<_> = match &row.lanes {
        Lanes::Any if is_whole => vec![(None, None)],
        // A mask is one register, whatever the number of its lanes.
        Lanes::Any if !language.is_for_kernels() && widest == 1 => vec![(variant.register_bits(), None)],
        Lanes::Any if !language.is_for_kernels() => registers(&variant.table.registers),
        Lanes::Any => vec![(None, None)],
        Lanes::One => vec![(None, Some(1))],
        Lanes::Registers(sizes) => registers(sizes),
    };
    let names = operation.function.param_names();
    let kept = [&names[..], &["type", "t0", "t1"]].concat();
    let form = |(bits, lanes)| {
        let text = Case { variant, language, bindings: operation.bindings, bits, lanes }.fill_in(spelling, &kept)?;
        spelling.check(&text, language)?;
        let preamble = row.preambles.iter().find(|it| it.0 == language.of_rows()).map(|it| it.1.clone());
        let spelling = Spelling::new(text, language, &names, operation.entries > 0);
        Ok(Form { lanes, spelling, preamble, returns: row.returns, ulp: row.ulp, row: row.span.clone() })
    };
    cases.into_iter().map(form).collect()
}

/// Refuses a target's names of operations and builtins that do not exist.
pub fn check_names(targets: &[Target], catalog: &Catalog) -> Result<()> {
    let primitives =
        catalog.primitives.iter().filter(|(_, ids)| ids.iter().any(|id| !catalog.entries[id.entry].kind.is_inline()));
    let known: Vec<_> = primitives
        .map(|(name, _)| name.clone())
        .chain(Core::VARIANTS.iter().map(Core::to_string))
        .chain([LOOKUP.into()])
        .collect();
    let mut errors = Errors::default();
    for op in targets.iter().flat_map(|target| &target.rows).map(|row| &row.op).filter(|op| !known.contains(&op.text)) {
        errors.push(
            op.span
                .error(format!("no operation that a target can map is named `{}`", op.text))
                .suggest(&op.text, &known),
        );
    }
    let builtins = || catalog.entries.iter().filter(|it| !it.kind.is_primitive()).map(|it| &it.key.text);
    for name in
        targets.iter().flat_map(|it| &it.never_flushed.builtins).filter(|name| !builtins().any(|it| *it == name.text))
    {
        errors.push(name.span.error(format!("no builtin is named `{}`", name.text)).suggest(&name.text, builtins()));
    }
    errors.finish(())
}
