/// `a, b, c` as `(a, (b, c))`.
macro_rules! nested_pairs {
    ($last:tt) => { $last };
    ($first:tt, $($rest:tt),+) => { ($first, nested_pairs!($($rest),+)) };
}

/// Defines an instruction set's function on slices for each row of `builtins`.
macro_rules! slice_functions {
    ($doc:literal $(
        $name:ident($($input:ident: $Input:ty),*) -> ($($out:ident: $Out:ty),*)
            = $kernel:ident $(::<$Token:ident>)? $(as $tier:ident::$same:ident)? $(, $bound:path)?;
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
            raw_function!($name($($input: $Input),*) ($($out: $Out),*) $($kernel<$Token>)? $($tier $same)?);
        }
    )*};
}

/// Defines the form of such a function whose first input may be its first output: a loop, or a call of the same loop.
macro_rules! raw_function {
    ($name:ident($($input:ident: $Input:ty),*) ($($out:ident: $Out:ty),*) $kernel:ident<$Token:ident>) => {
        slice_loop! {
            #[allow(unsafe_code, unused_braces, unused_parens)]
            pub fn $name($($input: Input<$Input>,)* $($out: Output<$Out>),*) {
                // SAFETY: the second closure is this function, which fills its outputs and keeps nothing.
                unsafe {
                    super::super::support::map::<super::$Token, _, _>(
                        nested_pairs!($($input),*),
                        nested_pairs!($($out),*),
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
        $name:ident $inputs:tt -> $outputs:tt = $kernel:ident $(::<$Token:ident>)? $(as $tier:ident::$same:ident)? $(, $bound:path)?;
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

pub(crate) use {implement, nested_pairs, raw_function, register_functions, slice_functions};
