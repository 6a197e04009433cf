//! Merges the libraries of the instruction sets, so that a function which is the same in several stands once.

use super::body::Definition;
use super::cfg::Cfg;
use super::instruction::{has_loop, is_short, lane_by_lane};
use super::overload::Overload;
use super::sharing::{Choices, instruction_behind};
use super::syntax::isa_of;
use crate::base::{Result, Scalar, Type};
use crate::ir::{Body, Core, Function, FunctionId, Inst, Library, Op, Program, Role, Stmt, Value};
use crate::model::{Effect, provides};
use crate::syntax::Inlining;
use indexmap::IndexMap;
use std::collections::{BTreeSet, HashMap, HashSet};

/// The functions and methods that kernels have from `support`.
const RESERVED: [&str; 8] = ["cold", "clone", "from_fn", "in_own_frame", "lane", "new", "splat", "stored"];

/// An instruction set is the index of its library, and a merged function its index in `functions`.
pub struct Merged<'a> {
    pub libraries: &'a [Library<'a>],
    pub functions: Vec<Generic<'a>>,
    /// What a call of a library's function calls.
    callees: HashMap<(usize, FunctionId), usize>,
    /// For each instruction set, the operations that are another's instruction there, with that other one.
    pub aliases: Vec<IndexMap<usize, usize>>,
    /// The names that are taken, each in its scope.
    names: HashSet<(Scope, String)>,
    /// The types of lane that occur, and the sizes of the whole vectors.
    pub elements: BTreeSet<Scalar>,
    pub whole_lanes: BTreeSet<u32>,
}

/// What the instruction sets have under one name.
pub struct Generic<'a> {
    pub name: String,
    pub kind: Kind,
    /// Any of them, for the signature.
    pub function: &'a Function,
    /// The default, and then those of the instruction sets that differ from it.
    pub versions: Vec<Version<'a>>,
    /// It never holds for a function that nothing calls.
    pub cfg: Cfg,
    /// Wherever it needs features, it is a few instructions.
    pub is_short: bool,
    /// The code of blocks reaches it.
    pub is_in_blocks: bool,
}

pub enum Kind {
    Kernel,
    /// A member of the trait `Operations`. One on whole vectors is called as a function, and has no method.
    Operation {
        method: Option<String>,
        core: Option<Core>,
    },
    /// A constant, and the operation that reads it.
    Table {
        lookup: usize,
    },
}

pub struct Version<'a> {
    /// Its name as an override.
    pub name: String,
    pub isas: Vec<usize>,
    pub definition: Definition<'a>,
    pub choices: Choices,
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Kernels,
    Operations,
    Methods(Scalar),
}

/// What makes functions of different libraries one: name, how it is called, signature, and the entries of a table.
type Identity<'a> = (String, [bool; 5], Vec<Type>, &'a [Type], &'a [u64]);

impl<'a> Merged<'a> {
    /// It also tells each overload its kernel.
    pub fn new(libraries: &'a [Library<'a>], overloads: &mut [Overload<'a>]) -> Result<Self> {
        let (callees, aliases, names, elements, whole_lanes) = Default::default();
        let mut this = Self { libraries, functions: Vec::new(), callees, aliases, names, elements, whole_lanes };
        let (mut known, mut members) = (HashMap::new(), IndexMap::new());
        // The portable library is last, and has the first choice of names.
        for (isa, library) in libraries.iter().enumerate().rev() {
            let roots = overloads.iter().filter_map(|it| Some(it.exports[isa]?.function));
            let in_blocks = overloads.iter().filter_map(|it| Some(it.blocks(library)?.function));
            for id in library.program.reachable(roots.chain(in_blocks).chain([library.any])) {
                let function = &library.program[id];
                refuse_if_absent(library, function)?;
                for ty in types(function) {
                    this.elements.insert(ty.scalar);
                    this.whole_lanes.extend(Some(ty.lanes).filter(|&lanes| lanes > 1));
                }
                if !matches!(function.body, Body::Core(Core::Bitcast)) {
                    let index = this.intern(function, &mut known);
                    this.callees.insert((isa, id), index);
                    members.entry((this.operation(index), isa)).or_insert(function);
                }
            }
        }

        this.aliases = (0..libraries.len()).map(|isa| this.aliases_in(isa, &known)).collect();
        for ((isa, operation), function) in this.stand_ins(&members) {
            this.functions[operation].is_short &= isa_of(libraries[isa].variant).features.is_empty();
            this.define(operation, isa, Definition::Forward(function));
        }
        for (&(index, isa), &function) in &members {
            let variant = libraries[isa].variant;
            this.functions[index].is_short &= isa_of(variant).features.is_empty() || is_short(function, variant);
            let definition = match function.code() {
                Some(code) => Definition::Code { isa, function, code },
                None if !function.forms.is_empty() && !has_loop(function, variant) => continue,
                None => Definition::LaneByLane(function, lane_by_lane(function, variant)?),
            };
            this.define(index, isa, definition);
        }

        let mut first = HashMap::new();
        for overload in overloads {
            // Most conversions ignore their modes, so an entry's kernels with the same code are one.
            let own = this.kernel(overload, |isa| Some(overload.exports[isa]?.function)).expect("a library has it");
            let code = this.functions[own]
                .versions
                .iter()
                .map(|it| (it.isas.clone(), it.text.clone(), Vec::from_iter(it.choices.clone())));
            let kernel = *first.entry((overload.export.id.entry, Vec::from_iter(code))).or_insert(own);
            overload.kernel = this.functions[kernel].name.clone();
            this.need(kernel, &overload.cfg);
            overload.block_kernel = this.block_kernel(overload).map(|it| this.functions[it].name.clone());
        }
        for generic in &mut this.functions {
            generic.versions.sort_by_key(|version| std::cmp::Reverse(version.isas.len()));
        }
        Ok(this)
    }

    /// The index of what a call of a library's function calls. A bit cast has none.
    pub fn callee(&self, isa: usize, id: FunctionId) -> Option<usize> {
        self.callees.get(&(isa, id)).copied()
    }

    /// The function itself, or for a table the operation that reads it.
    pub fn operation(&self, index: usize) -> usize {
        if let Kind::Table { lookup } = self.functions[index].kind { lookup } else { index }
    }

    /// Whether an operation is a fused multiply-add in some instruction set.
    pub fn is_alias(&self, generic: &Generic) -> bool {
        self.aliases.iter().flat_map(IndexMap::keys).any(|&it| self.functions[it].name == generic.name)
    }

    pub fn is_kernel_name(&self, name: &str) -> bool {
        self.names.contains(&(Scope::Kernels, name.into()))
    }

    fn unique(&mut self, scope: Scope, base: &str) -> String {
        let mut numbered = (1..).map(|n| if n == 1 { base.into() } else { format!("{base}_{n}") });
        numbered
            .find(|name| !RESERVED.contains(&name.as_str()) && self.names.insert((scope, name.clone())))
            .expect("the numbers do not end")
    }

    fn push(&mut self, name: &str, kind: Kind, function: &'a Function) -> usize {
        let is_method = matches!(kind, Kind::Operation { method: Some(_), .. });
        let name = self.unique(if is_method { Scope::Operations } else { Scope::Kernels }, name);
        let (versions, cfg) = Default::default();
        self.functions.push(Generic { name, kind, function, versions, cfg, is_short: true, is_in_blocks: false });
        self.functions.len() - 1
    }

    fn intern(&mut self, function: &'a Function, known: &mut HashMap<Identity<'a>, usize>) -> usize {
        let Function { role, traits, .. } = *function;
        let (method, name) = names(function);
        let own = if matches!(function.body, Body::Table(_)) { name.clone() } else { function.full_name() };
        let index = *known.entry(identity(function, own, &[])).or_insert_with(|| {
            if role != Role::Operation {
                return self.push(&name, Kind::Kernel, function);
            }
            let receiver = function.params.first().map(|it| it.1).filter(|_| !traits.whole);
            let method = receiver.map(|ty| self.unique(Scope::Methods(ty.scalar), &method));
            let prefix = if method.is_some() { "" } else { "op_" };
            self.push(&format!("{prefix}{name}"), Kind::Operation { method, core: None }, function)
        });
        match (&function.body, &mut self.functions[index].kind) {
            (Body::Core(op), Kind::Operation { core, .. }) => *core = Some(*op),
            (Body::Table(entries), _) => {
                let name = function.name.to_uppercase();
                let table = || self.push(&name, Kind::Table { lookup: index }, function);
                // The equal tables of one source file stand once, under the name of the first.
                return *known.entry(identity(function, function.unit.stem.to_string(), entries)).or_insert_with(table);
            }
            _ => {}
        }
        index
    }

    fn aliases_in(&self, isa: usize, known: &HashMap<Identity<'a>, usize>) -> IndexMap<usize, usize> {
        let program = &self.libraries[isa].program;
        let alias = |function: &'a Function| {
            let instruction = self.callee(isa, instruction_behind(program, function)?)?;
            Some((*known.get(&identity(function, function.full_name(), &[]))?, instruction))
        };
        program.functions.iter().filter_map(alias).collect()
    }

    /// Where one function is only an operation in one library, and only a call of some code in a library that lacks the
    /// operation, that code becomes the operation there. So the callers of a fused multiply-add read the same in both.
    fn stand_ins(&mut self, members: &IndexMap<(usize, usize), &Function>) -> IndexMap<(usize, usize), usize> {
        let mut targets: IndexMap<String, Vec<(usize, usize)>> = IndexMap::new();
        for (isa, library) in self.libraries.iter().enumerate() {
            for function in &library.program.functions {
                let target = forwards_to(&library.program, function).and_then(|id| self.callee(isa, id));
                targets.entry(function.full_name()).or_default().extend(target.map(|index| (isa, index)));
            }
        }
        let mut found = IndexMap::new();
        let pairs = targets.values().flat_map(|all| all.iter().flat_map(move |a| all.iter().map(move |b| (*a, *b))));
        for ((_, operation), (isa, code)) in pairs {
            let [wanted, given] = [operation, code].map(|it| &self.functions[it]);
            let signature = |it: &'a Function| it.params.iter().map(|(_, ty)| ty).chain(&it.results);
            if let (Kind::Operation { core: Some(_), .. }, Kind::Kernel | Kind::Operation { core: None, .. }) =
                (&wanted.kind, &given.kind)
                && !members.contains_key(&(operation, isa))
                && signature(wanted.function).eq(signature(given.function))
            {
                found.entry((isa, operation)).or_insert(code);
            }
        }
        for (&(isa, operation), &code) in &found {
            let program = &self.libraries[isa].program;
            let is_code =
                |id: FunctionId| self.callee(isa, forwards_to(program, &program[id]).unwrap_or(id)) == Some(code);
            let callers = Vec::from_iter((0..program.functions.len()).map(FunctionId).filter(|&id| is_code(id)));
            self.callees.extend(callers.into_iter().map(|id| ((isa, id), operation)));
        }
        found
    }

    fn define(&mut self, index: usize, isa: usize, definition: Definition<'a>) {
        let generic = &self.functions[index];
        let text = definition.text(self, generic);
        let same = generic.versions.iter().position(|it| it.text == text).map(|at| (at, Vec::new()));
        let shared = same.or_else(|| {
            let own = generic.versions.first().and_then(|_| definition.meaning_in(isa, self))?;
            let changes = |version: &Version| version.definition.meaning_in(isa, self)?.changes_to(&own);
            generic.versions.iter().enumerate().find_map(|(at, version)| Some((at, changes(version)?)))
        });
        let Generic { name, kind, versions, .. } = &mut self.functions[index];
        if let Some((at, changes)) = shared {
            changes.into_iter().for_each(|change| versions[at].choices.entry(change).or_default().push(isa));
            return versions[at].isas.push(isa);
        }
        let prefix = if matches!(kind, Kind::Kernel) { "" } else { "op_" };
        let name = format!("{prefix}{name}_{}", isa_of(self.libraries[isa].variant).module);
        let name = self.unique(Scope::Kernels, &name);
        self.functions[index].versions.push(Version {
            name,
            isas: vec![isa],
            definition,
            choices: Choices::new(),
            text,
        });
    }

    /// The kernel that is this function in each library that has one. If they name theirs differently, it is a new one
    /// that chooses among those.
    fn kernel(&mut self, overload: &Overload<'a>, function: impl Fn(usize) -> Option<FunctionId>) -> Option<usize> {
        let own = |isa: usize| Some((isa, self.callee(isa, function(isa)?)?));
        let all = Vec::from_iter((0..self.libraries.len()).rev().filter_map(own));
        let &(isa, first) = all.first()?;
        if all.iter().all(|it| it.1 == first) && matches!(self.functions[first].kind, Kind::Kernel) {
            return Some(first);
        }
        let function = &self.libraries[isa].program[function(isa)?];
        let index = self.push(&format!("{}_{}", function.full_name(), overload.export.tier), Kind::Kernel, function);
        all.into_iter().for_each(|(isa, callee)| self.define(index, isa, Definition::Forward(callee)));
        Some(index)
    }

    /// The kernel of the blocks of those libraries that have a function of their own for them. All that any library's
    /// blocks call is marked.
    fn block_kernel(&mut self, overload: &Overload<'a>) -> Option<usize> {
        for (isa, library) in self.libraries.iter().enumerate() {
            let Some(blocks) = overload.blocks(library) else { continue };
            let reached = library.program.reachable([blocks.function, library.any]).into_iter();
            for index in Vec::from_iter(reached.filter_map(|id| Some(self.operation(self.callee(isa, id)?)))) {
                let aliases = self.aliases[isa].iter().filter(|it| *it.1 == index).map(|it| *it.0);
                aliases.chain([index]).for_each(|it| self.functions[it].is_in_blocks = true);
            }
        }
        let libraries = self.libraries;
        let kernel = self.kernel(overload, |isa| overload.usual_function(isa, &libraries[isa]))?;
        self.need(kernel, &overload.cfg);

        Some(kernel)
    }

    /// Makes a function, and all that it calls, exist wherever `cfg` holds.
    fn need(&mut self, root: usize, cfg: &Cfg) {
        let mut pending = vec![root];
        while let Some(index) = pending.pop() {
            if self.functions[index].cfg.widen(cfg) {
                pending.extend(self.functions[index].versions.iter().flat_map(|it| it.definition.callees(self)));
                pending.push(self.operation(index));
            }
        }
    }
}

fn identity<'a>(function: &'a Function, name: String, entries: &'a [u64]) -> Identity<'a> {
    let Function { role, inlining, traits, may_exit, .. } = *function;
    let call =
        [role == Role::Operation, traits.whole, inlining == Inlining::Never, inlining == Inlining::Cold, may_exit];
    (name, call, function.params.iter().map(|it| it.1).collect(), &function.results, entries)
}

/// Its name as a method of its first parameter, and as a function. A type in the latter keeps it apart from keywords.
fn names(function: &Function) -> (String, String) {
    let first = function.params.first().map(|(_, ty)| ty.scalar);
    let full = match (&function.body, first) {
        (Body::Table(entries), _) => format!("lookup_{}_{}", entries.len(), function.results[0].scalar),
        _ => function.full_name(),
    };
    let suffix = first.map(|ty| format!("_{ty}")).unwrap_or_default();
    let method = full.strip_suffix(&suffix).unwrap_or(&full).to_owned();
    let is_plain = function.type_suffix.is_empty() && !matches!(function.body, Body::Table(_));
    (method.clone(), if is_plain { method + &suffix } else { full })
}

fn types(function: &Function) -> impl Iterator<Item = &Type> {
    let inside = function.code().into_iter().flat_map(|code| code.values.iter().map(|value| &value.ty));
    function.params.iter().map(|(_, ty)| ty).chain(&function.results).chain(inside)
}

fn refuse_if_absent(library: &Library, function: &Function) -> Result<()> {
    match function.origin.map(|id| library.project.catalog.get(id)) {
        Some(it @ (entry, _))
            if !provides(library.variant, it) || entry.kind.effect() != Effect::None && function.forms.is_empty() =>
        {
            Err(entry.key.span.error(format!("{} has no `{}` in Rust", library.variant, entry.key.text)))
        }
        _ => Ok(()),
    }
}

/// The function that gets the parameters and gives the results, if that is all that this one does.
fn forwards_to(program: &Program, function: &Function) -> Option<FunctionId> {
    let block = &function.code()?.block;
    let [Stmt::Let(results, Inst { op: Op::Call(id), args })] = &block.stmts[..] else { return None };
    let is_all = *results == block.yields && args.iter().copied().eq((0..function.params.len()).map(Value));
    is_all.then(|| forwards_to(program, &program[*id]).unwrap_or(*id))
}
