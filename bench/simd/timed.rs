//! The guest that times our slices and a loop of the crate `libm`.

mod cases;
#[path = "../../runner/src/timing.rs"]
mod timing;

use cases::{Case, OnSlices, Typed, ours, with_functions};

macro_rules! of_libm {
    (($name:expr, f32) $($double:ident $args:tt $float:ident)*) => { of_libm!($name, $($double $args $float)*) };
    (($name:expr, f64) $($double:ident $args:tt $float:ident)*) => { of_libm!($name, $($double $args $double)*) };
    ($name:expr, $($key:ident($a:ident $(, $b:ident)?) $function:ident)*) => {
        match $name {
            $(stringify!($key) => |a: &[_], b: &[_], out: &mut [_]| {
                for ((out, &$a), &_second) in out.iter_mut().zip(a).zip(b) {
                    $(let $b = _second;)?
                    *out = libm::$function($a $(, $b)?);
                }
            },)*
            other => panic!("`{other}` is not timed"),
        }
    };
}

fn race<T: Copy + Into<f64>>(mut case: Case<T>, ours: [(&str, OnSlices<T>); 2], libm: OnSlices<T>) {
    let all = [("libm", ("precise", libm)), ("ours", ours[0]), ("ours", ours[1])];
    libm(&case.a, &case.b, &mut case.out);
    let expected = case.out.clone();
    for (_, function) in ours {
        function(&case.a, &case.b, &mut case.out);
        case.check(&expected);
    }
    let seconds = timing::race(all.len(), 200, |at| (all[at].1.1)(&case.a, &case.b, &mut case.out));
    for ((side, (tier, _)), seconds) in all.into_iter().zip(seconds) {
        println!("{} {} {side} {tier} {}", case.name, std::any::type_name::<T>(), seconds * 1e9 / case.a.len() as f64);
    }
}

fn main() -> std::io::Result<()> {
    macro_rules! race {
        ($case:ident, $T:tt) => {{
            let (ours, libm) = (with_functions!(ours(&*$case.name, $T)), with_functions!(of_libm(&*$case.name, $T)));
            race($case, ours, libm)
        }};
    }
    while let Some(case) = cases::next()? {
        match case {
            Typed::Floats(case) => race!(case, f32),
            Typed::Doubles(case) => race!(case, f64),
        }
    }
    Ok(())
}
