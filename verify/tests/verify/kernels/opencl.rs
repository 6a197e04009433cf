//! The OpenCL C of a kernel, run on this processor by a stand-in for a runtime that has one work-item.

use super::model::{Case, Model};
use super::{cases, models};
use anyhow::{Result, anyhow};
use lanesmith::Project;
use lanesmith::kernel::plan::{Layout, Loops, Operand, Over, Plan};
use lanesmith::kernel::{Expression, Kernel};
use lanesmith::target::Variant;
use lanesmith::types::{Language, Tier};
use lanesmith_runner::fused::Array;
use lanesmith_runner::{Recipe, Store, host};

const RUNTIME: &str = "
    #define ANSWER(name, value) __attribute__((overloadable)) unsigned long name(unsigned int d) { return value; }
    ANSWER(get_group_id, 0) ANSWER(get_num_groups, 1) ANSWER(get_local_id, 0) ANSWER(get_local_size, 1)
";

fn caller(buffers: usize, has_stages: bool) -> String {
    let (params, args) = (
        vec!["unsigned long"; buffers].join(", "),
        Vec::from_iter((0..buffers).map(|at| format!("buffers[{at}]"))).join(", "),
    );
    let (param, arg) = if has_stages { (", int", ", stage") } else { ("", "") };
    format!(
        "{RUNTIME} void tested({params}{param}); void call(global const unsigned long *buffers, unsigned long stage) {{ tested({args}{arg}); }}"
    )
}

fn run(program: &host::Program, kernel: &Kernel, variant: Variant, case: &Case) -> Result<Array> {
    let operand = |array: &Array| Operand {
        name: "",
        shape: Some(array.shape()),
        order: array.order(),
        length: array.shape().elements(),
    };
    let loops = Loops { over: Over::of(kernel.reduction.is_some(), case.axis), ..kernel.loops(variant) };
    let plan = Plan::new(loops, &Vec::from_iter(case.arrays.iter().map(operand)), &case.shape)
        .map_err(|error| anyhow!("{error}"))?;
    let Layout { shape, order } = plan.layout;
    let bytes = shape.elements() * kernel.result().bytes();
    let mut buffers = Vec::from_iter(case.arrays.iter().map(|array| bytemuck::pod_collect_to_vec(array.bytes())));
    buffers.push(vec![u64::MAX; bytes.div_ceil(8)]);
    buffers.extend(kernel.reduction.map(|_| vec![0; plan.partials]));
    buffers.push(bytemuck::cast_slice(&plan.words).into());
    for stage in 0..=usize::from(kernel.reduction.is_some()) {
        // SAFETY: these are the kernel's parameters, and the plan keeps it within them.
        unsafe { program.call("call", &mut buffers, stage) }?;
    }
    Array::from_bytes(kernel.result(), &shape, order, &bytemuck::cast_slice(&buffers[case.arrays.len()])[..bytes])
}

#[test]
fn the_opencl_kernel_agrees_with_the_model() {
    for model in models().iter().step_by(3) {
        let &Model { body, inputs, reduction, .. } = model;
        let inputs = inputs.iter().map(|&(name, ty)| (name.into(), ty)).collect();
        let mut project = Project::load(None, &[]).unwrap();
        let kernel = project
            .add_kernel("tested", &Expression { body: body.into(), inputs, reduction, ..Default::default() })
            .unwrap();
        let variant = project.variant("generic").unwrap();
        let library = project.library(&kernel.entries, variant, Some(Language::Clc), &[Tier::Precise]).unwrap();
        let caller = caller(kernel.inputs.len() + 2 + usize::from(reduction.is_some()), reduction.is_some());
        let recipe = Recipe::optimised(&library, Language::Clc, &|_, _| true)
            .unwrap()
            .object_beside(variant, caller)
            .shared_object(false);
        // SAFETY: the file was compiled just now, for any x86-64.
        let program = unsafe { host::Program::load(&Store::Cache.get(&recipe).unwrap()) }.unwrap();
        cases(model).iter().for_each(|case| model.check(case, run(&program, &kernel, variant, case)));
    }
}
