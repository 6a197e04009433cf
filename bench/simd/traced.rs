//! The guest that runs our slices and SLEEF's functions for AdvSIMD once each, between marks for a tracer.

#[cfg(target_arch = "aarch64")]
mod cases;

#[cfg(target_arch = "aarch64")]
mod neon {
    use crate::cases::{self, Case, OnSlices, Typed, ours, with_functions};
    use libloading::Library;
    use std::arch::{aarch64::uint8x16_t, asm};
    use std::error::Error;

    /// Floats and doubles travel in the same registers, and a function of one argument ignores a second.
    #[allow(improper_ctypes_definitions)]
    type OnVector = extern "C" fn(uint8x16_t, uint8x16_t) -> uint8x16_t;

    const GRADES: [(&str, &str); 5] =
        [("", "precise"), ("u05", "precise"), ("u10", "precise"), ("u15", "fast"), ("u35", "fast")];

    fn marked(work: impl FnOnce()) {
        // SAFETY: a hint that the processor does not know does nothing.
        let mark = || unsafe { asm!("hint #127") };
        mark();
        work();
        mark();
    }

    fn apply<T>(function: OnVector, Case { a, b, out, .. }: &mut Case<T>) {
        let (a, b, to) = (a.as_ptr().cast::<uint8x16_t>(), b.as_ptr().cast::<uint8x16_t>(), out.as_mut_ptr());
        for at in 0..size_of_val(&out[..]) / size_of::<uint8x16_t>() {
            // SAFETY: the three have one length, and any bits are a vector or a float.
            unsafe {
                let y = function(a.add(at).read_unaligned(), b.add(at).read_unaligned());
                to.cast::<uint8x16_t>().add(at).write_unaligned(y);
            }
        }
    }

    fn trace<T: Copy + Into<f64>>(mut case: Case<T>, ours: [(&str, OnSlices<T>); 2], sleef: &Library) {
        let (ty, suffix) = (std::any::type_name::<T>(), if size_of::<T>() == 4 { "f4" } else { "d2" });
        for (tier, function) in ours {
            marked(|| function(&case.a, &case.b, &mut case.out));
            println!("{} {ty} ours {tier}", case.name);
        }
        let expected = case.out.clone();
        for (grade, tier) in GRADES {
            // SAFETY: that is the type of SLEEF's functions.
            if let Ok(function) =
                unsafe { sleef.get::<OnVector>(&format!("Sleef_{}{suffix}_{grade}advsimd", case.name)) }
            {
                marked(|| apply(*function, &mut case));
                case.check(&expected);
                println!("{} {ty} SLEEF {tier}", case.name);
            }
        }
    }

    pub fn main() -> Result<(), Box<dyn Error>> {
        // SAFETY: it is a math library, whose initialisers at most detect the processor.
        let sleef = unsafe { Library::new(&std::env::args().nth(1).ok_or("the argument is SLEEF's path")?) }?;
        while let Some(case) = cases::next()? {
            match case {
                Typed::Floats(case) => {
                    let ours = with_functions!(ours(&*case.name, f32));
                    trace(case, ours, &sleef)
                }
                Typed::Doubles(case) => {
                    let ours = with_functions!(ours(&*case.name, f64));
                    trace(case, ours, &sleef)
                }
            }
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(target_arch = "aarch64")]
    return neon::main();
    #[cfg(not(target_arch = "aarch64"))]
    Err("this program is for AArch64".into())
}
