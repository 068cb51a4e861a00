//! The operations that a service is known to have. Nothing here sends.

use crate::plan::step::OperationId;

#[derive(Debug, Clone, Default)]
pub(crate) struct Operation {
    /// Such as `GET /orders/{id}`.
    pub name: String,
    /// The kind of resource that its reply is about.
    pub kind: String,
    pub is_read: bool,
    /// It reads many of its kind.
    pub is_list: bool,
    /// Its reply is the contract, which has a comparison of its own.
    pub is_the_contract: bool,
    /// Only head has it, so there is nothing to compare it with.
    pub is_new: bool,
    /// Why it is never asked, if it is not.
    pub left_out: Option<String>,
}

#[derive(Default)]
pub(crate) struct Catalog {
    pub operations: Vec<Operation>,
}

impl std::ops::Index<OperationId> for Catalog {
    type Output = Operation;

    fn index(&self, id: OperationId) -> &Operation {
        &self.operations[id.0]
    }
}
