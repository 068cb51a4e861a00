//! The secrets that any part of this run has learned. Whatever is printed or saved passes through them last.
//!
//! Each part masks what it compares itself, with tags. This catches a secret that only another part knew as one.

use std::sync::{Arc, LazyLock, Mutex};

use samediff_core::observation::secrets::{Masker, Secrets};

use crate::parallel::lock;

#[derive(Default)]
struct Vault {
    secrets: Secrets,
    /// Made when it is first needed after something was learned.
    masker: Option<Arc<Masker>>,
}

static VAULT: LazyLock<Mutex<Vault>> = LazyLock::new(Mutex::default);

pub fn learn(secrets: &Secrets) {
    let mut vault = lock(&VAULT);
    let known = vault.secrets.values().len();
    vault.secrets.extend(&secrets.unmistakable());
    if vault.secrets.values().len() > known {
        vault.masker = None;
    }
}

#[cfg(unix)]
pub fn secrets() -> Secrets {
    lock(&VAULT).secrets.clone()
}

pub fn masker() -> Arc<Masker> {
    let Vault { secrets, masker } = &mut *lock(&VAULT);
    masker.get_or_insert_with(|| secrets.masker().into()).clone()
}
