//! The two generations of OpenCode, and macros that run one test on each.

use std::fmt;

/// A generation of OpenCode's HTTP API and tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    V1,
    V2,
}

impl Dialect {
    pub const ALL: [Self; 2] = [Self::V1, Self::V2];

    /// The value that belongs to this dialect.
    pub fn pick<T>(self, v1: T, v2: T) -> T {
        match self {
            Self::V1 => v1,
            Self::V2 => v2,
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.pick("v1", "v2"))
    }
}

/// Turns each `fn name(host: &Host) { .. }` into the tests `name::v1` and `name::v2`, on the shared hosts.
#[macro_export]
macro_rules! on_both_hosts {
    ($($(#[$attribute:meta])* fn $name:ident($host:ident: $type:ty) $body:block)*) => {$(
        fn $name($host: $type) $body
        $crate::test_per_dialect!($(#[$attribute])* $name, $crate::Host::shared);
    )*};
}

/// Turns each `fn name(dialect: Dialect) { .. }` into the tests `name::v1` and `name::v2`.
#[macro_export]
macro_rules! on_both_dialects {
    ($($(#[$attribute:meta])* fn $name:ident($dialect:ident: $type:ty) $body:block)*) => {$(
        fn $name($dialect: $type) $body
        $crate::test_per_dialect!($(#[$attribute])* $name, ::std::convert::identity);
    )*};
}

#[doc(hidden)]
#[macro_export]
macro_rules! test_per_dialect {
    ($(#[$attribute:meta])* $name:ident, $argument:expr) => {
        mod $name {
            #[test]
            $(#[$attribute])*
            fn v1() {
                super::$name($argument($crate::Dialect::V1));
            }

            #[test]
            $(#[$attribute])*
            fn v2() {
                super::$name($argument($crate::Dialect::V2));
            }
        }
    };
}
