/// `a, b, c` as `(a, (b, c))`.
macro_rules! nested_pairs {
    ($last:tt) => { $last };
    ($first:tt, $($rest:tt),+) => { ($first, nested_pairs!($($rest),+)) };
}

/// Defines an instruction set's function on slices for each row of `builtins`.
macro_rules! slice_functions {
    ($doc:literal $(
        $name:ident($($input:ident: $Input:ty),*) -> ($($out:ident: $Out:ty),*)
            = $kernel:ident $(::<$Token:ident> $([$($blocks:tt)*])*)? $(as $tier:ident::$same:ident)? $(, $bound:path)?;
    )*) => {$(
        with_features! {
            #[doc = $doc]
            ///
            /// # Panics
            /// If the slices differ in length.
            #[inline]
            pub fn $name($($input: &[$Input],)* $($out: &mut [$Out]),*) {
                Raw::$name($(Input::new($input),)* $(Output::new($out)),*)
            }
        }

        impl Raw {
            raw_function!($name($($input: $Input),*) ($($out: $Out),*) $($kernel<$Token> $([$($blocks)*])*)? $($tier $same)?);
        }
    )*};
}

/// Returns from the closure that it is in, with what the blocks of an instruction set have done, if the token is of that.
macro_rules! return_blocks {
    ($slices:tt $range:ident ($($input:ident),*) ($($out:ident),*) $kernel:ident<$Token:ident>
        [$IS:ident $registers:literal $in_step:literal $($usual:ident)?]) => {
        if const { <super::$Token as super::super::operations::Simd>::$IS } {
            type Block = <super::$Token as Times<$registers>>::Block<$in_step>;
            return map_blocks::<Block, _, _>($slices, $range, #[inline(always)] |nested_pairs!($($input),*)| {
                return_blocks!(@ ($($input),*) ($($out),*) $($usual)? $kernel);
                Some(nested_pairs!($({ $out.stored() }),*))
            });
        }
    };
    (@ $inputs:tt ($($out:ident),*) $kernel:ident) => {
        let ($($out),*) = kernels::$kernel::<Block> $inputs;
    };
    (@ $inputs:tt ($($out:ident),*) $usual:ident $kernel:ident) => {
        let ($($out),*) = kernels::$usual::<Block> $inputs?;
    };
}

/// Defines the form of such a function whose first input may be its first output: a loop, or a call of the same loop.
/// A debug build takes no blocks, which would be slow to compile.
macro_rules! raw_function {
    ($name:ident($($input:ident: $Input:ty),*) ($($out:ident: $Out:ty),*) $kernel:ident<$Token:ident> $($blocks:tt)*) => {
        raw_function!(@ $name($($input: $Input),*) ($($out: $Out),*) ($($input),*) ($($out),*) $kernel<$Token> $($blocks)*);
    };
    (
        @ $name:ident($($input:ident: $Input:ty),*) ($($out:ident: $Out:ty),*) $inputs:tt $outputs:tt
        $kernel:ident<$Token:ident> $([$IS:ident $($blocks:tt)*])*
    ) => {
        slice_loop! {
            #[allow(unsafe_code, unused_braces, unused_parens)]
            pub fn $name($($input: Input<$Input>,)* $($out: Output<$Out>),*) {
                const HAS_BLOCKS: bool =
                    !cfg!(debug_assertions) && (false $(|| <super::$Token as super::super::operations::Simd>::$IS)*);
                let slices = (nested_pairs!($($input),*), nested_pairs!($($out),*));
                // SAFETY: a block is whole vectors. The last closure is this function, which fills its outputs and keeps nothing.
                unsafe {
                    super::super::support::map::<super::$Token, HAS_BLOCKS, _, _>(
                        slices,
                        #[inline(always)]
                        |range| {
                            $(return_blocks!(slices range $inputs $outputs $kernel<$Token> [$IS $($blocks)*]);)*
                            range.0
                        },
                        #[inline(always)]
                        |nested_pairs!($($input),*)| {
                            let ($($out),*) = kernels::$kernel::<super::$Token>($($input),*);
                            nested_pairs!($({ $out.stored() }),*)
                        },
                        |nested_pairs!($($input),*), nested_pairs!($($out),*)| Self::$name($($input,)* $($out),*),
                    )
                }
            }
        }
    };
    ($name:ident($($input:ident: $Input:ty),*) ($($out:ident: $Out:ty),*) $tier:ident $same:ident) => {
        with_features! {
            #[inline]
            pub fn $name($($input: Input<$Input>,)* $($out: Output<$Out>),*) {
                super::$tier::Raw::$same($($input,)* $($out),*)
            }
        }
    };
}

/// Defines functions on the registers of one token. A row ends with the function on slices that it matches.
macro_rules! register_functions {
    ($Token:ty: $(
        $name:ident($($input:ident: $Input:ty),*) -> ($out:ident: $Out:ty $(, $more:ident: $More:ty)*)
            = $kernel:ident $(.$stored:ident())?, $slices:ident;
    )*) => {$(
        with_features! {
            #[doc = concat!("[`", stringify!($slices), "`] on one register for each slice.")]
            #[inline]
            #[allow(unsafe_code, unused_parens)]
            pub fn $name($($input: $Input),*) -> ($Out $(, $More)*) {
                // SAFETY: registers and lanes are plain numbers, and a `bool` is made only of a `bool`.
                unsafe {
                    let ($out $(, $more)*) = kernels::$kernel::<$Token>($(self::bytes_as(&$input, 0)),*);
                    $(let $out = $out.$stored();)?
                    (self::bytes_as(&$out, 0) $(, self::bytes_as(&$more, 0))*)
                }
            }
        }
    )*};
}

/// Implements the trait that a row of `builtins` ends with, by the best instruction set that the processor has.
macro_rules! implement {
    ($doc:literal $(
        $name:ident $inputs:tt -> $outputs:tt
            = $kernel:ident $(::<$Token:ident> $([$($blocks:tt)*])*)? $(as $tier:ident::$same:ident)? $(, $bound:path)?;
    )*) => {
        $(implement!($name $kernel $inputs $outputs $($bound)?);)*
    };
    ($name:ident $kernel:ident $inputs:tt $outputs:tt) => {};
    (
        $name:ident $kernel:ident($first:ident: $First:ty $(, $input:ident: $Input:ty)*)
        ($($out:ident: $Out:ty),*) $bound:path
    ) => {
        impl $bound for $First {
            #[inline]
            #[allow(unsafe_code, unused_unsafe)]
            fn run($first: Input<$First> $(, $input: Input<$Input>)* $(, $out: Output<$Out>)*) {
                // SAFETY: `best` calls an instruction set only where it is available.
                unsafe { best!($name($first $(, $input)* $(, $out)*)) }
            }

            /// The processor must have the instruction set of `S`, and each slice one of its vectors.
            #[inline(always)]
            #[allow(unsafe_code, unused_braces, unused_parens)]
            unsafe fn run_vector<S: Simd>($first: Input<$First> $(, $input: Input<$Input>)* $(, $out: Output<$Out>)*) {
                // SAFETY: the caller promises both.
                unsafe {
                    let sink = nested_pairs!($($out),*);
                    let ($($out),*) = kernels::$kernel::<S>($first.load(0) $(, $input.load(0))*);
                    Sink::<S>::store(sink, 0, nested_pairs!($({ $out.stored() }),*));
                }
            }
        }
    };
}

pub(crate) use {implement, nested_pairs, raw_function, register_functions, return_blocks, slice_functions};
