/// Hides which function is called, but only from a build that does not optimise.
#[inline]
pub fn unless_optimised<F>(function: F) -> F {
    function
}

/// Tells the compiler that the branch that calls it is seldom taken.
#[cold]
#[inline(always)]
pub fn cold() {}

/// Runs a part of a long kernel. Only a build that does not optimise makes a call, and frees its temporaries.
#[inline(always)]
pub fn in_own_frame<R, F: FnOnce() -> R>(part: F) -> R {
    #[inline(always)]
    fn call<R>(part: impl FnOnce() -> R) -> R {
        part()
    }
    unless_optimised::<fn(F) -> R>(call)(part)
}

/// The body of a function that an optimised build always inlines, as it must for it to get its caller's features.
/// Any other build calls it: it gives each temporary a place of its own, so one frame for all would take megabytes.
/// In portable code, the compiler chooses.
macro_rules! inlined_body {
    (($($arg:ident: $Arg:ty),*) -> $Result:ty $body:block) => {{
        #[inline(always)]
        fn _body<S: Simd>($($arg: $Arg),*) -> $Result $body
        #[inline]
        fn _portable<S: Simd>($($arg: $Arg),*) -> $Result {
            _body::<S>($($arg),*)
        }
        if S::INLINES_KERNELS {
            unless_optimised::<fn($($Arg),*) -> $Result>(_body::<S>)($($arg),*)
        } else {
            S::once_known::<fn($($Arg),*) -> $Result>(_portable::<S>)($($arg),*)
        }
    }};
}

/// Defines kernels that become part of their callers.
macro_rules! inlined_functions {
    ($(
        $(#[$attribute:meta])*
        pub fn $name:ident<S: Simd>($($arg:ident: $Arg:ty),* $(,)?) -> $Result:ty $body:block
    )*) => {$(
        $(#[$attribute])*
        #[inline(always)]
        pub fn $name<S: Simd>($($arg: $Arg),*) -> $Result {
            inlined_body!(($($arg: $Arg),*) -> $Result $body)
        }
    )*};
}

/// Defines kernels that stay functions of their own. A generic function cannot name its token's features, so the
/// token makes the call.
macro_rules! outlined_functions {
    (@ $call:ident $is_cold:tt $(
        $(#[$attribute:meta])*
        pub fn $name:ident<S: Simd>($($arg:ident: $Arg:ty),* $(,)?) -> $Result:ty $body:block
    )*) => {$(
        $(#[$attribute])*
        #[inline(always)]
        pub fn $name<S: Simd>($($arg: $Arg),*) -> $Result {
            #[inline(always)]
            fn _body<S: Simd>($($arg: $Arg),*) -> $Result $body
            #[inline(never)]
            #[cfg_attr($is_cold, cold)]
            fn _portable<S: Simd>($($arg: $Arg),*) -> $Result {
                _body::<S>($($arg),*)
            }
            if S::INLINES_KERNELS {
                // Vectors are passed in memory. An opaque copy keeps the original in its register on the hot path.
                $(let $arg = core::hint::black_box($arg);)*
                S::$call(#[inline(always)] || _body::<S>($($arg),*))
            } else {
                _portable::<S>($($arg),*)
            }
        }
    )*};
    ($($functions:tt)*) => { outlined_functions!(@ call false $($functions)*); };
}

/// The same, for kernels that seldom run.
macro_rules! cold_functions {
    ($($functions:tt)*) => { outlined_functions!(@ call_cold true $($functions)*); };
}

/// Has a debug build call a kernel for one lane at a time. With whole vectors, its calls would take too much stack.
/// The last arguments are the module of the portable code, and the places of the results.
macro_rules! by_lane_in_debug {
    ($kernel:ident($($arg:ident),*), $portable:ident, $($result:tt),*) => {
        if const { cfg!(debug_assertions) && S::LANES > 1 } {
            let of_lane = |lane| $kernel::<super::super::$portable::One>($(Vector::splat($arg.lane(lane))),*);
            let first = of_lane(0);
            let mut all = ($(Vector::<_, S>::splat(first.$result.lane(0))),*);
            for lane in 1..S::LANES {
                let one = of_lane(lane);
                $(all.$result = Vector::from_fn(|at| if at == lane { one.$result.lane(0) } else { all.$result.lane(at) });)*
            }
            return all;
        }
    };
}

pub(crate) use {by_lane_in_debug, cold_functions, inlined_body, inlined_functions, outlined_functions};
