/// `a, b, c` as `(a, (b, c))`.
macro_rules! nested_pairs {
    ($last:tt) => { $last };
    ($first:tt, $($rest:tt),+) => { ($first, nested_pairs!($($rest),+)) };
}

/// Defines each function on slices, and on `Raw` the same one on pointers, of which the first input may be the first output.
macro_rules! slice_functions {
    ($doc:literal $(
        $name:ident($($input:ident: $Input:ty),*)
            -> ($out:ident: $Out:ty $(, $more:ident: $More:ty)*) = $($kernel:ident)::+ $(.$stored:ident())?;
    )*) => {$(
        #[doc = $doc]
        ///
        /// # Panics
        /// If the slices differ in length.
        #[inline]
        #[FEATURES]
        pub fn $name($($input: &[$Input],)* $out: &mut [$Out] $(, $more: &mut [$More])*) {
            // SAFETY: the slices are borrowed.
            unsafe { Raw::$name($($input,)* $out $(, $more)*) }
        }

        impl Raw {
            // It is compiled once, with the optimisation of the crate that has it, whatever its callers have.
            #[inline(never)]
            #[FEATURES]
            pub unsafe fn $name($($input: *const [$Input],)* $out: *mut [$Out] $(, $more: *mut [$More])*) {
                // SAFETY: the caller passes valid slices, and all vectors of a kernel have the same number of lanes.
                unsafe {
                    super::super::support::map(
                        nested_pairs!($($input),*),
                        nested_pairs!($out $(, $more)*),
                        #[inline(always)]
                        |nested_pairs!($($input),*)| {
                            let ($out $(, $more)*) = super::$($kernel)::+($($input),*);
                            $(let $out = $out.$stored();)?
                            nested_pairs!($out $(, $more)*)
                        },
                        |nested_pairs!($($input),*), nested_pairs!($out $(, $more)*)| {
                            Self::$name($($input,)* $out $(, $more)*)
                        },
                    )
                }
            }
        }
    )*};
}

macro_rules! register_functions {
    ($doc:literal $(
        $name:ident($($input:ident: $Input:ty),*)
            -> ($out:ident: $Out:ty $(, $more:ident: $More:ty)*) = $($kernel:ident)::+ $(.$stored:ident())?;
    )*) => {$(
        #[doc = $doc]
        #[inline]
        #[FEATURES]
        pub fn $name($($input: $Input),*) -> ($Out $(, $More)*) {
            // SAFETY: registers and lanes are plain numbers, and a `bool` is made only of a `bool`.
            unsafe {
                let ($out $(, $more)*) = super::$($kernel)::+($(self::bytes_as(&$input, 0)),*);
                $(let $out = $out.$stored();)?
                (self::bytes_as(&$out, 0) $(, self::bytes_as(&$more, 0))*)
            }
        }
    )*};
}

pub(super) use {nested_pairs, register_functions, slice_functions};
