//! Writes LLVM instructions: types, constants, calls, and moving lanes about.

use super::{effect_attribute, symbol};
use crate::base::{Class, Scalar, Space, Type};
use crate::emit::padded;
use crate::ir::{Function, Library};
use crate::model::Fence;
use std::collections::BTreeSet;

/// The version that brought an intrinsic, and the one that meant the same before. Until then `minnum` ignored a signalling NaN.
const RENAMED: [(u32, &str, &str); 2] =
    [(20, "llvm.minimumnum.", "llvm.minnum."), (20, "llvm.maximumnum.", "llvm.maxnum.")];

/// The versions that brought `memory(none)` for `readnone`, and `splat` for a vector of equal constants.
const MEMORY_ATTRIBUTE: u32 = 16;
const SPLAT: u32 = 18;

#[derive(Clone)]
pub struct Operand {
    pub ty: Type,
    pub text: String,
}

impl Operand {
    pub fn new(ty: Type, text: impl Into<String>) -> Self {
        Self { ty, text: text.into() }
    }

    pub fn vector(scalar: Scalar, lanes: impl IntoIterator<Item = u64>) -> Self {
        let lanes: Vec<_> =
            lanes.into_iter().map(|bits| format!("{} {}", scalar.llvm(), literal(scalar, bits))).collect();
        Self::new(Type::vector(scalar, lanes.len() as u32), format!("<{}>", lanes.join(", ")))
    }
}

fn literal(ty: Scalar, bits: u64) -> String {
    match (ty.class(), ty) {
        (Class::Bool, _) => ty.show(bits),
        (Class::Signed | Class::Unsigned, _) => ty.signed().show(bits),
        _ if ty.is_narrow() => format!("0xH{bits:04X}"),
        _ if ty.decode(bits).abs() < 65536.0 && (ty.decode(bits) * 256.0).fract() == 0.0 => {
            format!("{:?}", ty.decode(bits))
        }
        // A float is written as the double of the same value. Converting a NaN could change its payload.
        (_, Scalar::F32) if ty.decode(bits).is_nan() => {
            format!("0x{:016X}", bits >> 31 << 63 | 0x7ff << 52 | (bits & ty.mantissa_mask()) << 29)
        }
        _ => format!("0x{:016X}", ty.decode(bits).to_bits()),
    }
}

/// The suffix of an overloaded intrinsic: `v4f32`.
pub fn suffix(ty: Type) -> String {
    let element = format!("{}{}", if ty.scalar.is_float() { "f" } else { "i" }, ty.scalar.bits());
    if ty.lanes == 1 { element } else { format!("v{}{element}", ty.lanes) }
}

/// The instructions of one function.
pub struct Writer<'a> {
    pub library: &'a Library<'a>,
    unit: &'a str,
    /// The major version of the LLVM that is to read the IR.
    version: u32,
    pub declarations: &'a mut BTreeSet<String>,
    pub lines: Vec<String>,
    /// The label of the block being written.
    pub block: String,
    temporaries: usize,
}

impl<'a> Writer<'a> {
    pub fn new(library: &'a Library<'a>, unit: &'a str, version: u32, declarations: &'a mut BTreeSet<String>) -> Self {
        Self {
            library,
            unit,
            version,
            declarations,
            lines: vec![".entry:".into()],
            block: ".entry".into(),
            temporaries: 0,
        }
    }

    /// The same bits in each lane.
    pub fn constant(&self, ty: Type, bits: u64) -> Operand {
        match (ty.lanes, literal(ty.scalar, bits)) {
            (1, lane) => Operand::new(ty, lane),
            (_, lane) if self.version >= SPLAT => Operand::new(ty, format!("splat ({} {lane})", ty.scalar.llvm())),
            (lanes, _) => Operand::vector(ty.scalar, (0..lanes).map(|_| bits)),
        }
    }

    /// The text of an instruction, in the words of this version.
    pub fn in_dialect(&self, text: &str) -> String {
        if self.version < MEMORY_ATTRIBUTE { text.replace("memory(none)", "readnone") } else { text.into() }
    }

    pub fn address_space(&self, space: Space) -> String {
        match self.library.variant.space(space).number {
            0 => String::new(),
            number => format!(" addrspace({number})"),
        }
    }

    /// The calling convention of the library's own functions, followed by a space if it needs saying.
    pub fn convention(&self) -> String {
        self.library.variant.target.file.abi.convention.iter().map(|name| format!("{name} ")).collect()
    }

    pub fn ty(&self, ty: Type) -> String {
        match (ty.pointer, ty.lanes) {
            (Some(pointer), _) => format!("ptr{}", self.address_space(pointer.space)),
            (_, 1) => ty.scalar.llvm(),
            (_, lanes) => format!("<{lanes} x {}>", ty.scalar.llvm()),
        }
    }

    pub fn typed(&self, operand: &Operand) -> String {
        format!("{} {}", self.ty(operand.ty), operand.text)
    }

    pub fn list(&self, operands: &[Operand]) -> String {
        operands.iter().map(|operand| self.typed(operand)).collect::<Vec<_>>().join(", ")
    }

    fn aggregate(&self, types: impl Iterator<Item = Type>) -> String {
        match &types.map(|ty| self.ty(ty)).collect::<Vec<_>>()[..] {
            [] => "void".into(),
            [only] => only.clone(),
            several => format!("{{ {} }}", several.join(", ")),
        }
    }

    pub fn result_type(&self, function: &Function, width: u32) -> String {
        self.aggregate(function.results.iter().map(|ty| ty.widen(width)))
    }

    pub fn line(&mut self, text: String) {
        self.lines.push(format!("  {text}").trim_end().into());
    }

    /// A name that no body can have, since it has a dot.
    pub fn fresh(&mut self, stem: &str) -> String {
        self.temporaries += 1;
        format!("{stem}.{}", self.temporaries)
    }

    pub fn label(&mut self, label: &str) {
        self.lines.push(format!("{label}:"));
        self.block = label.into();
    }

    pub fn emit(&mut self, ty: Type, instruction: String) -> Operand {
        let name = format!("%{}", self.fresh(""));
        self.line(format!("{name} = {instruction}"));
        Operand::new(ty, name)
    }

    /// Gives the result of a recent instruction the name that it had in the body, if nothing has used it yet.
    pub fn rename(&mut self, operand: Operand, name: &str, since: usize) -> Operand {
        let definition = format!("  {} = ", operand.text);
        let Some(line) = self.lines[since..].iter_mut().rfind(|line| line.starts_with(&definition)) else {
            return operand;
        };
        *line = format!("  %{name} = {}", &line[definition.len()..]);
        Operand::new(operand.ty, format!("%{name}"))
    }

    /// Calls something that is not of this library. Each argument is its type and its value.
    pub fn call_external(&mut self, result: Option<Type>, name: &str, args: &[(String, String)]) -> Option<Operand> {
        let returns = self.aggregate(result.into_iter());
        let mut renamings = RENAMED.iter().filter(|(since, ..)| self.version < *since);
        let name = renamings
            .find_map(|(_, new, old)| Some(format!("{old}{}", name.strip_prefix(new)?)))
            .unwrap_or(name.into());
        let (types, args): (Vec<_>, Vec<_>) =
            args.iter().map(|(ty, value)| (ty.as_str(), format!("{ty} {value}"))).unzip();
        self.declarations.insert(format!("declare {returns} @{name}({})", types.join(", ")));
        self.perform(result, format!("call {returns} @{name}({})", args.join(", ")))
    }

    pub fn fence(&mut self, value: &Operand) -> Operand {
        let Some(Fence { constraint, bits }) = self.library.variant.target.file.fence else {
            let arg = (self.ty(value.ty), value.text.clone());
            let name = format!("llvm.arithmetic.fence.{}", suffix(value.ty));
            return self.call_external(Some(value.ty), &name, &[arg]).expect("it has a result");
        };
        let width = value.ty.lanes;
        let lanes = if width == 1 { 1 } else { (bits.0 / value.ty.scalar.bits()).max(1) };
        let register = |first| {
            let part = self.lanes(value, &padded(&(first..width.min(first + lanes)), lanes));
            let (ty, operand) = (self.ty(part.ty), self.typed(&part));
            self.emit(
                part.ty,
                self.in_dialect(&format!(
                    "call {ty} asm \"\", \"={constraint},0\"({operand}) nounwind willreturn memory(none)"
                )),
            )
        };
        let parts = Vec::from_iter((0..width).step_by(lanes as usize).map(register));
        self.join(&parts, width)
    }

    /// A constant vector, loaded from a variable whose value the optimiser may not assume.
    pub fn reload(&mut self, constant: &Operand, bits: u64) -> Operand {
        if constant.ty.lanes == 1 {
            return constant.clone();
        }
        let (name, value) = (format!("@__clc_whole_{}_{bits:x}", suffix(constant.ty)), self.typed(constant));
        self.declarations.insert(format!("{name} = linkonce_odr hidden externally_initialized constant {value}"));
        self.emit(constant.ty, format!("load {}, ptr {name}", self.ty(constant.ty)))
    }

    pub fn perform(&mut self, result: Option<Type>, instruction: String) -> Option<Operand> {
        match result {
            Some(ty) => return Some(self.emit(ty, instruction)),
            None => self.line(instruction),
        }
        None
    }

    pub fn call(&mut self, function: &Function, width: u32, args: &[Operand]) -> Vec<Operand> {
        let (convention, returns, symbol) =
            (self.convention(), self.result_type(function, width), symbol(function, width));
        if *function.unit.stem != *self.unit {
            let types: Vec<_> = args.iter().map(|arg| self.ty(arg.ty)).collect();
            self.declarations.insert(format!(
                "declare hidden {convention}{returns} {symbol}({}){}",
                types.join(", "),
                effect_attribute(function)
            ));
        }
        let call = format!("call {convention}{returns} {symbol}({})", self.list(args));
        let whole = self.perform(function.results.first().map(|ty| ty.widen(width)), call);
        match whole {
            Some(whole) if function.results.len() > 1 => {
                let field = |(index, ty): (usize, &Type)| {
                    self.emit(ty.widen(width), format!("extractvalue {returns} {}, {index}", whole.text))
                };
                function.results.iter().enumerate().map(field).collect()
            }
            _ => whole.into_iter().collect(),
        }
    }

    /// Returns what a call gives, if the instruction `test` gives true.
    pub fn return_if(&mut self, test: &str, callee: &Function, width: u32, args: &[Operand]) {
        let (holds, [then, otherwise]) =
            (self.emit(Scalar::Bool.into(), test.into()), ["newer", "older"].map(|it| self.fresh(it)));
        self.line(format!("br i1 {}, label %{then}, label %{otherwise}", holds.text));
        self.label(&then);
        let results = self.call(callee, width, args);
        self.ret(&results);
        self.label(&otherwise);
    }

    pub fn ret(&mut self, results: &[Operand]) {
        let returns = self.aggregate(results.iter().map(|result| result.ty));
        let value = match results {
            [] => String::new(),
            [only] => only.text.clone(),
            several => several.iter().enumerate().fold("poison".into(), |sum, (index, field)| {
                self.emit(field.ty, format!("insertvalue {returns} {sum}, {}, {index}", self.typed(field))).text
            }),
        };
        self.line(format!("ret {returns} {value}"));
    }

    pub fn cast(&mut self, how: &str, value: &Operand, to: Scalar) -> Operand {
        let to = Type { scalar: to, ..value.ty };
        self.emit(to, format!("{how} {} to {}", self.typed(value), self.ty(to)))
    }

    /// An integer at another size.
    pub fn resize(&mut self, value: &Operand, to: Scalar, signed: bool) -> Operand {
        match value.ty.scalar.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => Operand::new(Type { scalar: to, ..value.ty }, &value.text),
            std::cmp::Ordering::Greater => self.cast("trunc", value, to),
            std::cmp::Ordering::Less => self.cast(if signed { "sext" } else { "zext" }, value, to),
        }
    }

    /// These lanes of a value, as a scalar if there is one only.
    pub fn lanes(&mut self, value: &Operand, lanes: &[u32]) -> Operand {
        let ty = Type::vector(value.ty.scalar, lanes.len() as u32);
        match (value.ty.lanes, lanes) {
            (own, _) if lanes.iter().copied().eq(0..own) => value.clone(),
            (_, [lane]) => self.emit(ty, format!("extractelement {}, i32 {lane}", self.typed(value))),
            (1, _) => {
                let first =
                    self.emit(ty, format!("insertelement {} poison, {}, i32 0", self.ty(ty), self.typed(value)));
                self.shuffle(&first, "poison", lanes)
            }
            _ => self.shuffle(value, "poison", lanes),
        }
    }

    fn shuffle(&mut self, first: &Operand, second: &str, lanes: &[u32]) -> Operand {
        let mask = Operand::vector(Scalar::I32, lanes.iter().map(|&lane| lane.into()));
        let instruction =
            format!("shufflevector {}, {} {second}, {}", self.typed(first), self.ty(first.ty), self.typed(&mask));
        self.emit(Type::vector(first.ty.scalar, mask.ty.lanes), instruction)
    }

    /// The first `width` lanes of these parts, laid end to end.
    pub fn join(&mut self, parts: &[Operand], width: u32) -> Operand {
        let (ty, each) = (Type::vector(parts[0].ty.scalar, width), parts[0].ty.lanes);
        if each == 1 && width > 1 {
            let insert = |sum: Operand, (lane, part)| {
                self.emit(ty, format!("insertelement {}, {}, i32 {lane}", self.typed(&sum), self.typed(part)))
            };
            return parts.iter().enumerate().fold(Operand::new(ty, "poison"), insert);
        }
        let mut parts = parts.to_vec();
        while parts.len() > 1 {
            let pair = |pair: &[Operand]| {
                self.shuffle(&pair[0], &pair[pair.len() - 1].text, &Vec::from_iter(0..2 * pair[0].ty.lanes))
            };
            parts = parts.chunks(2).map(pair).collect();
        }
        self.lanes(&parts[0], &Vec::from_iter(0..width))
    }

    pub fn by_lane(
        &mut self,
        args: &[Operand],
        mut each: impl FnMut(&mut Self, &[Operand]) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let width = args[0].ty.lanes;
        let lane = |lane| {
            let args: Vec<_> = args.iter().map(|arg| self.lanes(arg, &[lane])).collect();
            each(self, &args)
        };
        let lanes: Vec<_> = (0..width).map(lane).collect();
        (0..lanes[0].len())
            .map(|result| self.join(&Vec::from_iter(lanes.iter().map(|lane| lane[result].clone())), width))
            .collect()
    }
}
