//! Defines the symbols in LLVM IR, by calls of their overloads.

use super::Symbol;
use crate::emit::{header, llvm};
use crate::ir::Library;
use crate::model::VectorClass;
use std::collections::BTreeSet;

/// LLVM IR that defines the symbols by calls of their overloads.
pub fn module(library: &Library, symbols: &[Symbol]) -> String {
    let declarations: BTreeSet<_> = symbols.iter().map(|it| declaration(library, it)).collect();
    let definitions = symbols.iter().map(|symbol| Writer { library, symbol, lines: Vec::new() }.definition());
    let text: String = declarations.into_iter().chain(definitions).collect();
    format!(
        "; {}\n\n{text}\nattributes #0 = {{ {} }}\n",
        header(library, "the specs"),
        llvm::attributes(library.variant)
    )
}

fn vector(lanes: u32, element: &str) -> String {
    if lanes == 1 { element.into() } else { format!("<{lanes} x {element}>") }
}

fn declaration(library: &Library, symbol: &Symbol) -> String {
    let part = vector(symbol.overload.width, &symbol.vector.scalar.llvm());
    let params = [vec![part.as_str(); symbol.inputs], vec!["ptr"; symbol.stored.saturating_sub(1)]].concat();
    format!("declare {part} @{}({})\n", symbol.overload.symbol(library.variant), params.join(", "))
}

/// Vectors are cut and joined in memory, which the optimiser turns into shuffles.
struct Writer<'a> {
    library: &'a Library<'a>,
    symbol: &'a Symbol<'a>,
    lines: Vec<String>,
}

impl Writer<'_> {
    fn emit(&mut self, instruction: String) -> String {
        let name = format!("%t{}", self.lines.len());
        self.lines.push(format!("{name} = {instruction}"));
        name
    }

    fn element(&self) -> String {
        self.symbol.vector.scalar.llvm()
    }

    fn whole(&self) -> String {
        vector(self.symbol.vector.lanes, &self.element())
    }

    fn lane_of(&mut self, memory: &str, lane: u32) -> String {
        self.emit(format!("getelementptr {}, ptr {memory}, i32 {lane}", self.element()))
    }

    fn definition(mut self) -> String {
        let (Symbol { name, inputs, stored, is_masked, class, .. }, whole) = (self.symbol, self.whole());
        let (each, registers) = self.symbol.pointers();
        let mut params = Vec::from_iter((0..*inputs).map(|at| format!("{whole} %x{at}")));
        let pointers = (0..*stored).flat_map(|result| (0..registers).map(move |register| (result, register)));
        params.extend(pointers.map(|(result, register)| format!("{} %to{result}.{register}", vector(each, "ptr"))));
        params.extend(
            is_masked.then(|| format!("{} %mask", if self.symbol.has_mask_of_bits() { "i32" } else { &whole })),
        );

        let active = is_masked.then(|| self.active_lanes());
        let results = self.results(active.as_deref());
        let (returns, value) = match stored {
            0 => (whole.as_str(), self.emit(format!("load {whole}, ptr {}", results[0]))),
            _ => {
                self.store(&results, active.as_deref());
                ("void", String::new())
            }
        };
        // A class that is wider than the variant's registers needs its own, and nothing else.
        let is_wider = |class: &&VectorClass| Some(class.bits.0) > self.library.variant.register_bits();
        let feature = class.filter(is_wider).and_then(|class| class.feature.as_ref());
        let attributes =
            feature.map_or("#0".into(), |it| format!(r#"nounwind "target-cpu"="generic" "target-features"="+{it}""#));
        let (params, lines) = (params.join(", "), self.lines.join("\n  "));
        let convention = self.symbol.convention().map(|it| format!("{it} ")).unwrap_or_default();
        // A program may define a scalar itself, and GCC then makes its vector forms too.
        format!(
            "\ndefine weak {convention}{returns} @{name}({params}) {attributes} {{\n  {lines}\n  ret {returns} {value}\n}}\n"
        )
    }

    fn active_lanes(&mut self) -> String {
        let (lanes, bits) = (self.symbol.vector.lanes, self.symbol.vector.scalar.bits());
        if self.symbol.has_mask_of_bits() {
            let low = self.emit(format!("trunc i32 %mask to i{lanes}"));
            return self.emit(format!("bitcast i{lanes} {low} to <{lanes} x i1>"));
        }
        let words = self.emit(format!("bitcast {} %mask to <{lanes} x i{bits}>", self.whole()));
        self.emit(format!("icmp ne <{lanes} x i{bits}> {words}, zeroinitializer"))
    }

    /// Calls the overload on each part, and gives the memory that has each result.
    fn results(&mut self, active: Option<&str>) -> Vec<String> {
        let Symbol { overload, inputs, stored, vector: ty, .. } = self.symbol;
        let (whole, part) = (self.whole(), vector(overload.width, &self.element()));
        let memory = Vec::from_iter((0..inputs + stored.max(&1)).map(|_| self.emit(format!("alloca {whole}"))));
        let (arguments, results) = memory.split_at(*inputs);
        for (at, memory) in arguments.iter().enumerate() {
            // An inactive lane may hold anything, which could take a slow path.
            let ones = vec![format!("{} 1.0", self.element()); ty.lanes as usize].join(", ");
            let choice = active.map(|it| format!("select <{} x i1> {it}, {whole} %x{at}, {whole} <{ones}>", ty.lanes));
            let value = choice.map_or(format!("%x{at}"), |it| self.emit(it));
            self.lines.push(format!("store {whole} {value}, ptr {memory}"));
        }
        let inlining = if overload.width == ty.lanes && active.is_none() { "alwaysinline" } else { "noinline" };
        for first in (0..ty.lanes).step_by(overload.width as usize) {
            let mut args = Vec::new();
            for memory in arguments {
                let address = self.lane_of(memory, first);
                args.push(format!("{part} {}", self.emit(format!("load {part}, ptr {address}"))));
            }
            args.extend(results[1..].iter().map(|memory| format!("ptr {}", self.lane_of(memory, first))));
            let callee = overload.symbol(self.library.variant);
            let value = self.emit(format!("call {part} @{callee}({}) {inlining}", args.join(", ")));
            let address = self.lane_of(&results[0], first);
            self.lines.push(format!("store {part} {value}, ptr {address}"));
        }
        results.into()
    }

    /// The results of an inactive lane go to a spare place, since its pointers may be anything.
    fn store(&mut self, results: &[String], active: Option<&str>) {
        let (element, lanes, (each, _)) = (self.element(), self.symbol.vector.lanes, self.symbol.pointers());
        let spare = self.emit(format!("alloca {element}"));
        for (lane, (result, memory)) in (0..lanes).flat_map(|lane| results.iter().enumerate().map(move |it| (lane, it)))
        {
            let mut address = format!("%to{result}.{}", lane / each);
            if each > 1 {
                address = self.emit(format!("extractelement <{each} x ptr> {address}, i32 {}", lane % each));
            }
            if let Some(active) = active {
                let is_active = self.emit(format!("extractelement <{lanes} x i1> {active}, i32 {lane}"));
                address = self.emit(format!("select i1 {is_active}, ptr {address}, ptr {spare}"));
            }
            let from = self.lane_of(memory, lane);
            let value = self.emit(format!("load {element}, ptr {from}"));
            self.lines.push(format!("store {element} {value}, ptr {address}"));
        }
    }
}
