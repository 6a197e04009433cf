//! Writes the programs that call builtins on columns of cases.
//!
//! A caller takes a buffer for each input, then one for each result, then scratch memory, and the number of cases.

use crate::subject::{MEMORY_ELEMENTS, Subject, elements, is_written};
use lanesmith::declarator::{Alias, Declarator};
use lanesmith::emit::clc::{prototype, type_definitions, type_name};
use lanesmith::overload::Overload;
use lanesmith::spec::{Results, Team};
use lanesmith::target::Driver;
use lanesmith::types::{Space, Type};

/// How often each work-item of a team makes the call, so that a call meets what the one before has left behind.
pub const ROUNDS: usize = 2;

/// Sets x86's flush-to-zero and denormals-are-zero bits. Only C ever runs with them: Rust must not.
const FLUSH_ON_HOST: &str = "uint mode = __builtin_ia32_stmxcsr(); __builtin_ia32_ldmxcsr(mode | 1 << 15 | 1 << 6);\n";

/// What runs a caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Host,
    /// NVIDIA's kernels are the same under CUDA.
    Gpu(Driver),
}

impl Platform {
    /// What stands before the callers. A program that includes the library's sources has their types.
    pub(crate) fn prelude(self, includes_library: bool) -> String {
        let types = if includes_library { POINT.into() } else { prelude() };
        let Self::Gpu(driver) = self else { return types };
        let (types, own) = match driver {
            Driver::Nvidia => (types, include_str!("../../probes/nvptx.h")),
            Driver::Amd => (types, include_str!("../../probes/amdgcn.h")),
            Driver::Mesa => (String::new(), include_str!("../../probes/opencl.h")),
        };
        types + own + include_str!("../../probes/common.h")
    }
}

const MESA: Platform = Platform::Gpu(Driver::Mesa);
/// A caller makes its pointers with this, which may be defined before it.
const POINT: &str = "#ifndef POINT\n#define POINT(space, address) (address)\n#endif\n";

/// The types of OpenCL C. A caller declares the builtins itself, so users' own are called like any other.
pub fn prelude() -> String {
    type_definitions() + POINT
}

/// A GPU cannot point into constant memory by a cast, as this processor can. A team shares what it points to.
pub(crate) fn is_callable(subject: &Subject, overload: &Overload, platform: Platform) -> bool {
    let mut spaces = overload.params.iter().filter_map(|ty| Some(ty.pointer?.space));
    match (platform, subject.entry.contract.team) {
        // Only on its own target does C return a structure in that way.
        _ if overload.results == Results::Structure => false,
        (Platform::Host, team) => team.is_none(),
        // Its kernels are OpenCL C 1.2.
        (MESA, _) => spaces.all(|space| space != Space::Constant && space != Space::Generic),
        (Platform::Gpu(_), None | Some(Team::WorkGroup)) => spaces.all(|space| space != Space::Constant),
        (Platform::Gpu(_), _) => spaces.all(|space| space != Space::Constant && space != Space::Local),
    }
}

/// The element types of the result buffers. OpenCL returns a `bool` as an integer.
pub(crate) fn result_types(subject: &Subject, overload: Option<&Overload>) -> Vec<Type> {
    let mut types = subject.instance.results.clone();
    if let Some(result) = overload.and_then(|overload| overload.result) {
        types[0].scalar = result.scalar;
    }
    types
}

pub(crate) fn cases_per_call(overload: &Overload) -> usize {
    if overload.has_scalars() { 1 } else { overload.width as usize }
}

/// Work-items in a group on a GPU. Fewer, if each may need a copy of its memory in the group's.
pub fn group_size(subject: &Subject) -> u32 {
    if subject.inputs().iter().any(|ty| ty.pointer.is_some()) { 32 } else { 128 }
}

/// The scratch memory of one call on a GPU: room for each result that comes through a global pointer.
pub(crate) fn scratch_bytes(subject: &Subject, overload: &Overload) -> usize {
    let outputs = &overload.params[subject.inputs().len()..];
    outputs.len() * outputs.iter().map(|ty| ty.bytes()).max().unwrap_or(0)
}

/// The text of a function, or a kernel, with this name.
pub fn opencl(name: &str, subject: &Subject, overload: &Overload, platform: Platform, flush: bool) -> String {
    let columns = subject.inputs().iter().copied().chain(result_types(subject, Some(overload))).collect();
    let caller = Caller { subject, overload, platform, columns };
    let text = match (platform, subject.entry.contract.team) {
        (Platform::Host, _) => caller.function(name, flush),
        (Platform::Gpu(_), None) => caller.kernel(name),
        (Platform::Gpu(_), Some(team)) => caller.team_kernel(name, team),
    };
    if platform == MESA { text } else { format!("{}\n{text}", prototype(overload)) }
}

/// In its text, `i` is the case, and `home` the case whose memory it uses.
struct Caller<'a> {
    subject: &'a Subject<'a>,
    overload: &'a Overload,
    platform: Platform,
    columns: Vec<Type>,
}

impl Caller<'_> {
    fn function(&self, name: &str, flush: bool) -> String {
        let buffer = |at| format!("global char *c{at} = (global char *)buffers[{at}]; (void)c{at};\n");
        let buffers: String = (0..=self.columns.len()).map(buffer).collect();
        let (mode, end) = if flush { (FLUSH_ON_HOST, "__builtin_ia32_ldmxcsr(mode);\n") } else { ("", "") };
        format!(
            "void {name}(global const ulong *buffers, ulong cases) {{\n{buffers}{mode}#pragma nounroll
for (ulong i = 0; i < cases; i += {}) {{\n{}}}\n{end}}}\n",
            cases_per_call(self.overload),
            self.call("i"),
        )
    }

    fn kernel(&self, name: &str) -> String {
        let group = group_size(self.subject);
        format!(
            "{}ulong thread = (ulong)GROUP_AT(x) * {group} + ITEM(x), i = thread * {};
if (i < cases) {{\n{}{}{}}}\n}}\n",
            self.kernel_start(name, group),
            cases_per_call(self.overload),
            self.stage("i", "k = 0; k < ELEMENTS; ++k", false),
            self.call("i"),
            self.stage("i", "k = 0; k < ELEMENTS; ++k", true),
        )
    }

    /// The last buffer has each case's `home`, or -1 for a work-item that does not call.
    fn team_kernel(&self, name: &str, team: Team) -> String {
        let stage = |back| match self.stage("home", "k = IN_GROUP; k < ELEMENTS; k += GROUP_SIZE", back) {
            copies if copies.is_empty() => copies,
            copies => format!("SYNC();\n{copies}SYNC();\n"),
        };
        format!(
            "{}for (ulong i = GROUP_START + IN_GROUP, round = 0; round < {ROUNDS}; ++round, i += cases) {{
long home = ((global long *)c{})[i];\n{}{}{{\n{}}}\n{}}}\n}}\n",
            self.kernel_start(name, 1),
            self.columns.len(),
            stage(false),
            match team {
                Team::Active => "if (home >= 0) ",
                // The lanes of a wave need not run together again after a branch.
                Team::SubGroup => "if (IN_GROUP % 3 == round) NAP();\n",
                Team::WorkItem | Team::WorkGroup => "",
            },
            self.call("home"),
            stage(true),
        )
    }

    /// Declares so many copies of the local memory that a call needs.
    fn kernel_start(&self, name: &str, copies: u32) -> String {
        let buffers: String = (0..=self.columns.len()).map(|at| format!("global char *c{at}, ")).collect();
        let shared = self.in_local_memory().map(|(at, ty)| {
            let length = if at < self.subject.inputs().len() { MEMORY_ELEMENTS } else { 1 };
            let element = type_name(Type { pointer: None, ..ty });
            format!(
                "local {element} all{at}[{copies}][{length}] __attribute__((aligned(128)));
local {element} *shared{at} = all{at}[ITEM(x) % {copies}];\n"
            )
        });
        format!("KERNEL {name}({buffers}ulong cases) {{\n{}", String::from_iter(shared))
    }

    fn in_local_memory(&self) -> impl Iterator<Item = (usize, Type)> {
        let params = self.overload.params.iter().copied().enumerate();
        params.filter(|(_, ty)| ty.pointer.is_some_and(|pointer| pointer.space == Space::Local))
    }

    /// Copies the inputs that are in local memory from their columns, or back to them.
    fn stage(&self, home: &str, range: &str, back: bool) -> String {
        let inputs =
            self.in_local_memory().filter(|(at, ty)| *at < self.subject.inputs().len() && (!back || is_written(ty)));
        let range = range.replace("ELEMENTS", &MEMORY_ELEMENTS.to_string());
        let copy = |(at, _)| {
            let (near, far) = (format!("shared{at}[k]"), format!("({})[k]", self.place(at, home)));
            let (to, from) = if back { (far, near) } else { (near, far) };
            format!("_Pragma(\"nounroll\") for (uint {range}) {to} = {from};\n")
        };
        inputs.map(copy).collect()
    }

    fn place(&self, at: usize, case: &str) -> String {
        format!("(global {} *)c{at} + {case} * {}", self.columns[at].scalar.opencl(), elements(self.columns[at]))
    }

    fn argument(&self, at: usize, ty: Type, declarator: Declarator, home: &str) -> String {
        let (own, inputs, width) = (declarator.opencl(ty), self.subject.inputs().len(), self.overload.width);
        let (name, scratch) = (format!("{own} a{at}"), scratch_bytes(self.subject, self.overload));
        match (ty.pointer.map(|pointer| pointer.space), self.platform) {
            (None, MESA) if declarator.alias == Some(Alias::EventT) => format!("{name} = 0;\n"),
            (None, _) if declarator.alias == Some(Alias::EventT) => {
                format!("{name}; __builtin_memcpy(&a{at}, {}, 8);\n", self.place(at, "i"))
            }
            (None, _) if ty.lanes == 1 => format!("{name} = *({});\n", self.place(at, "i")),
            (None, _) => {
                let first = if self.overload.has_scalars() { format!("(i - i % {width})") } else { "i".into() };
                let bytes = ty.scalar.bytes() * ty.lanes as usize;
                format!("{name}; __builtin_memcpy(&a{at}, {}, {bytes});\n", self.place(at, &first))
            }
            (Some(Space::Local), Platform::Gpu(_)) => format!("{name} = ({own})shared{at};\n"),
            (Some(_), MESA) if at < inputs => format!("{name} = ({own})({});\n", self.place(at, home)),
            (Some(Space::Private), MESA) => {
                format!("{} out{at}; {name} = &out{at};\n", type_name(Type { pointer: None, ..ty }))
            }
            (Some(space), _) if at < inputs => {
                format!("{name} = ({own})POINT({space}, (ulong)({}));\n", self.place(at, home))
            }
            (Some(Space::Global), Platform::Gpu(_)) => {
                let offset = (at - inputs) * scratch / (self.overload.params.len() - inputs);
                format!("{name} = ({own})(c{} + thread * {scratch} + {offset});\n", self.columns.len())
            }
            (Some(space), _) => format!(
                "{} out{at}; {name} = ({own})POINT({space}, (ulong)&out{at});\n",
                type_name(Type { pointer: None, ..ty })
            ),
        }
    }

    /// With an argument that stays scalar, a call is made for each case, and only that case's lane is kept.
    fn call(&self, home: &str) -> String {
        let (Overload { name, params, declarators, result, width, .. }, inputs) =
            (self.overload, self.subject.inputs().len());
        let mut text: String =
            (0..params.len()).map(|at| self.argument(at, params[at], declarators[at], home)).collect();
        let call = format!("{name}({})", Vec::from_iter((0..params.len()).map(|at| format!("a{at}"))).join(", "));
        if result.is_none() {
            text += &format!("{call};\n");
        }
        let returned = match self.overload.result_alias {
            // The driver's events have no bits to compare.
            Some(Alias::EventT)
                if self.platform == MESA
                    && let Some(given) = self.overload.first_event() =>
            {
                format!("({{ event_t event = {call}; wait_group_events(1, &event); *({}); }})", self.place(given, "i"))
            }
            Some(Alias::EventT) => {
                format!("({{ event_t event = {call}; ulong bits; __builtin_memcpy(&bits, &event, 8); bits; }})")
            }
            _ => call.clone(),
        };
        let pointed =
            params.iter().enumerate().skip(inputs).map(|(at, &ty)| (Type { pointer: None, ..ty }, format!("*a{at}")));
        for (index, (ty, value)) in result.map(|ty| (ty, returned)).into_iter().chain(pointed).enumerate() {
            text += &format!("{} r{index} = {value};\n", type_name(ty));
            text += &match self.place(inputs + index, "i") {
                place if self.overload.has_scalars() => format!("*({place}) = r{index}[i % {width}];\n"),
                place => format!("__builtin_memcpy({place}, &r{index}, {});\n", ty.scalar.bytes() * ty.lanes as usize),
            };
        }
        text
    }
}
