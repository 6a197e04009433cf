use super::slices::{Input, Output};
use core::slice::{from_raw_parts, from_raw_parts_mut};

/// The body of a function of the module `scalar`, for an instruction set that is available.
macro_rules! on_one_value {
    ($One:ty, $T:ident, [$($input:ident),*], [$($out:ident),*]) => {
        <$One>::call(#[inline(always)] move || {
            $(let mut $out = [Default::default()];)*
            #[allow(unsafe_code)]
            // SAFETY: the instruction set is available, and a vector of its token is one value.
            unsafe { $T::run_vector::<$One>($(Input::new(&[$input]),)* $(Output::new(&mut $out)),*) };
            #[allow(unused_parens)]
            ($($out[0]),*)
        })
    };
}

/// The same with debug assertions on. The loops over slices are then compiled here, where a profile may optimise them.
macro_rules! on_slices_of_one {
    ($T:ident, [$($input:ident),*], [$($out:ident),*]) => {{
        $(let mut $out = [Default::default()];)*
        $T::run($(Input::new(&[$input]),)* $(Output::new(&mut $out)),*);
        #[allow(unused_parens)]
        ($($out[0]),*)
    }};
}

/// The body of a function of the module `simd`, for an instruction set that the vectors' level has.
macro_rules! on_vectors {
    ($Floats:ty, $Doubles:ty, $Trait:path, $V:ident, $inputs:tt, $outputs:tt) => {
        if const { size_of::<$V::Element>() == 4 } {
            on_vectors!($Floats, $Trait, $V, $inputs, $outputs)
        } else {
            on_vectors!($Doubles, $Trait, $V, $inputs, $outputs)
        }
    };
    ($Token:ty, $Trait:path, $V:ident, [$first:ident $(, $input:ident)*], [$($out:ident),*]) => {{
        let simd = $first.token();
        let ($first, $($input,)*) = (Copies::new(*$first), $(Copies::new(*$input),)*);
        $(let mut $out = $first;)*
        let mut at = 0;
        while at < $V::LEN {
            #[allow(unsafe_code)]
            // SAFETY: the level has the instruction set, and a vector is an array of floats or doubles.
            unsafe {
                <$V::Element as $Trait>::run_vector::<$Token>(
                    $first.input(at, <$Token>::LANES),
                    $($input.input(at, <$Token>::LANES),)*
                    $($out.output(at, <$Token>::LANES)),*
                )
            };
            at += <$Token>::LANES;
        }
        #[allow(unused_parens)]
        ($($V::load_array(simd, $out.first())),*)
    }};
}

pub(crate) use {on_one_value, on_slices_of_one, on_vectors};

/// The lanes of a vector, repeated to fill the widest register. So no lane that is padding starts a cold path.
#[derive(Clone, Copy)]
pub struct Copies<A>([A; 4]);

impl<A: Copy> Copies<A> {
    #[inline(always)]
    pub fn new(lanes: A) -> Self {
        const { assert!(size_of::<A>() >= 16 && size_of::<A>().is_power_of_two()) };
        Self([lanes; 4])
    }

    #[inline(always)]
    pub fn first(&self) -> A {
        self.0[0]
    }

    /// # Safety
    /// `A` must be an array of `T`. The lanes must be those of a register that starts within the first copy.
    #[inline(always)]
    pub unsafe fn input<T>(&self, at: usize, lanes: usize) -> Input<'_, T> {
        // SAFETY: a register has 64 bytes at most, which the copies have too.
        Input::new(unsafe { from_raw_parts(self.0.as_ptr().cast::<T>().add(at), lanes) })
    }

    /// # Safety
    /// As for [`Self::input`].
    #[inline(always)]
    pub unsafe fn output<T>(&mut self, at: usize, lanes: usize) -> Output<'_, T> {
        // SAFETY: a register has 64 bytes at most, which the copies have too.
        Output::new(unsafe { from_raw_parts_mut(self.0.as_mut_ptr().cast::<T>().add(at), lanes) })
    }
}
