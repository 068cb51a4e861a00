//! What keeps exploring from beginning.

use crate::catalog::graphql::SchemaError;

#[derive(Debug, thiserror::Error)]
pub(super) enum SetupError {
    #[error("its contract cannot be used: {0}")]
    Contract(#[from] crate::Error),
    #[error("`{0}` under `exclude` names no operation; write it like `POST /admin/*`")]
    IdleExclude(String),
    #[error("POST {0} gave no schema on base; allow introspection, or give `graphql` a schema file")]
    NoIntrospection(String),
    #[error("{file}: {source}")]
    Schema { file: String, source: SchemaError },
    #[error("no path answers GraphQL; list a query under `routes`, to show where it is served")]
    NoEndpoint,
}
