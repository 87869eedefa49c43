//! What the generated lines mean. Each takes its generic parameters first, in brackets, and any `where` clause last.
//!
//! Types are compared behind `*mut`, which admits neither a conversion nor a change of lifetime.

pub use std::marker::PhantomData;

/// A value of any type, for code that is never run.
pub const fn any<T>() -> T {
    unreachable!()
}

/// Two paths lead to one item: otherwise the globs are ambiguous.
macro_rules! same {
    ($first:path, $second:path) => {
        const _: () = {
            mod first {
                pub use $first as It;
            }
            mod second {
                pub use $second as It;
            }
            use {It as _, first::*, second::*};
        };
    };
}

macro_rules! alias {
    ([$($generics:tt)*] $alias:ty => $type:ty $(where $($bounds:tt)*)?) => {
        const _: () = {
            fn check<$($generics)*>() $(where $($bounds)*)? {
                let _: PhantomData<*mut $type> = PhantomData::<*mut $alias>;
            }
        };
    };
}

macro_rules! constant {
    ([$($generics:tt)*] $path:expr => $type:ty $(where $($bounds:tt)*)?) => {
        const _: () = {
            fn check<$($generics)*>() $(where $($bounds)*)? {
                let mut value = const { $path };
                let _: *mut $type = &raw mut value;
            }
        };
    };
}

/// A function, or the constructor of a tuple struct or variant, has this signature.
macro_rules! function {
    ([$($generics:tt)*] $path:expr => $pointer:ty $(where $($bounds:tt)*)?) => {
        const _: () = {
            fn check<$($generics)*>() $(where $($bounds)*)? {
                let _: $pointer = $path;
            }
        };
    };
}

/// A function can be called from one with this signature, which may be `const` and may hold `impl Trait`.
macro_rules! call {
    (
        [$($generics:tt)*] $path:expr => [$($keywords:tt)*]($($name:ident: $input:ty),*) $(-> $output:ty)?
        $(where $($bounds:tt)*)?
    ) => {
        const _: () = {
            $($keywords)* check<$($generics)*>($($name: $input),*) $(-> $output)? $(where $($bounds)*)? {
                $path($($name),*)
            }
        };
    };
}

/// A struct or variant has these fields, and each can be moved out.
macro_rules! fields {
    ([$($generics:tt)*] $type:ty => $path:path { $($name:tt: $field:ty),* } $(where $($bounds:tt)*)?) => {
        const _: () = {
            fn check<$($generics)*>(_: $type) $(where $($bounds)*)? {
                if let $path { .. } = any::<$type>() {}
                $(if let $path { $name: mut value, .. } = any::<$type>() {
                    let _: *mut $field = &raw mut value;
                })*
            }
        };
    };
}

/// It has no other fields either, so that a literal builds it.
macro_rules! literal {
    ([$($generics:tt)*] $type:ty => $path:path { $($name:tt: $field:ty),* } $(where $($bounds:tt)*)?) => {
        fields!([$($generics)*] $type => $path { $($name: $field),* } $(where $($bounds)*)?);
        const _: () = {
            fn check<$($generics)*>() -> $type $(where $($bounds)*)? {
                $path { $($name: any()),* }
            }
        };
    };
}

/// An enum has these variants without data.
macro_rules! units {
    ([$($generics:tt)*] $type:ty => $path:path { $($name:ident),* } $(where $($bounds:tt)*)?) => {
        const _: () = {
            use $path as Enum;
            // An associated constant would match too, but cannot be imported.
            use Enum::{$($name as _),*};
            fn check<$($generics)*>(_: $type) $(where $($bounds)*)? {
                $(if let Enum::$name = any::<$type>() {})*
            }
        };
    };
}

/// An enum has no other variants, so that a `match` needs no wildcard.
macro_rules! exhaustive {
    ([$($generics:tt)*] $type:ty => $path:path { $($name:ident),* } $(where $($bounds:tt)*)?) => {
        const _: () = {
            use $path as Enum;
            fn check<$($generics)*>(value: $type) $(where $($bounds)*)? {
                match value { $(Enum::$name { .. } => {})* }
            }
        };
    };
}

macro_rules! implements {
    ([$($generics:tt)*] $type:ty { $($trait:path),* } $(where $($bounds:tt)*)?) => {
        const _: () = {
            fn check<$($generics)*>(it: *mut $type) -> *mut (impl ?Sized $(+ $trait)*) $(where $($bounds)*)? {
                it
            }
        };
    };
}

/// A type of another crate can implement the trait with just these members.
macro_rules! implementable {
    ([$($generics:tt)*] $trait:path { $($members:tt)* } $(where $($bounds:tt)*)?) => {
        const _: () = {
            struct Mine<T>(T);
            impl<$($generics)*> $trait for Mine<This> $(where $($bounds)*)? { $($members)* }
        };
    };
}
