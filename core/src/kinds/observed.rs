//! The one table of changes in what was observed: replies, output, pages, calls and rows.

use super::Harm;

macro_rules! changes {
    ($($(#[$about:meta])* $change:ident $kind:literal $harm:ident;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub(crate) enum Change { $($(#[$about])* $change,)* }

        impl Change {
            /// Its `kind` in reports, and its harm.
            pub(crate) fn class(self) -> (&'static str, Harm) {
                match self { $(Self::$change => ($kind, Harm::$harm),)* }
            }
        }

        pub(super) const NAMES: &[&str] = &[$($kind,)*];
    };
}

changes! {
    RouteRemoved "route-removed" Failure;
    /// Head's config leaves out something that base's checks.
    CheckRemoved "check-removed" Failure;
    RouteAdded "route-added" Addition;
    Error "error-changed" Failure;
    Status "status-changed" Failure;
    Redirect "redirect-changed" Failure;
    ContentType "content-type-changed" Breaking;
    Type "type-changed" Breaking;
    Format "format-changed" Breaking;
    Value "value-changed" Value;
    Order "order-changed" Value;
    /// Base held still, and head varies.
    Unstable "became-unstable" Value;
    /// Base varied, and head holds still.
    Constant "became-constant" Value;
    /// A key, an attribute or a header.
    Removed "removed" Breaking;
    Added "added" Addition;
    /// An array's item, a line, a row or an element.
    ItemRemoved "item-removed" Breaking;
    ItemAdded "item-added" Addition;
    /// A reply breaks a rule of its contract that base's reply kept.
    Violation "contract-violation" Breaking;
}
