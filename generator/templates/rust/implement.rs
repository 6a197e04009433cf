
macro_rules! implement {
    ($(
        $bound:path = $function:ident($first:ident: $First:ty $(, $input:ident: $Input:ty)*)
            -> ($($out:ident: $Out:ty),*);
    )*) => {$(
        impl $bound for $First {
            #[inline]
            unsafe fn run($first: *const [$First] $(, $input: *const [$Input])* $(, $out: *mut [$Out])*) {
                // SAFETY: the caller passes valid slices, and an instruction set is used only where it is available.
                unsafe {
                    CHOICES
                }
            }
        }
    )*};
}
