//! What exploring meant to compare, and could not.

use crate::evidence::{Gap, GapKind};
use crate::observation::access::Denial;
use crate::plan::explore::{Catalog, Lore, NOBODY, Walk};
use crate::words::counted;

const TOO_MANY_REQUESTS: u16 = 429;

pub(super) fn of_walk(walk: &Walk, catalog: &Catalog<'_>, callers: &[Option<String>]) -> Vec<Gap> {
    let nobody = callers.iter().position(|name| name.as_deref() == Some(NOBODY));
    let users = (0..callers.len()).filter(|caller| Some(*caller) != nobody);
    let mut gaps = Vec::from_iter(
        users.filter_map(|caller| of_access(walk, caller, callers[caller].as_deref(), nobody)),
    );
    gaps.extend(of_rate_limit(walk));
    if gaps.is_empty() && walk.lore.iter().all(|lore| lore.successes() == 0 && !lore.was_held_back) {
        let reason = "base refused every request; check that the contract's paths and base path are those that it serves";
        gaps.push(Gap::new(GapKind::Exploring, reason));
    }
    gaps.extend((0..catalog.targets.len()).filter_map(|target| of_protected_data(walk, catalog, target)));
    gaps
}

pub(super) fn of_protected_data(walk: &Walk, catalog: &Catalog<'_>, target: usize) -> Option<Gap> {
    let reason = "it would change data that exploring did not create, and no fresh start was seen to bring data back. \
        Give the service a `reset`, or set `explore: {writes: true}` if its data is disposable";
    let gap = Gap::new(GapKind::ProtectedData, reason).about(&catalog.targets[target].operation.name);
    (walk.lore[target].was_held_back && walk.lore[target].successes() == 0).then_some(gap)
}

pub(super) fn of_used_up_data(operation: &str) -> Gap {
    let reason = "it worked in the first start and in no later one, so head never got to do it. \
        Give the service a `reset` that brings its data back";
    Gap::new(GapKind::UsedUpData, reason).about(operation)
}

fn of_access(walk: &Walk, caller: usize, name: Option<&str>, nobody: Option<usize>) -> Option<Gap> {
    let operations = |test: &dyn Fn(&Lore) -> bool| walk.lore.iter().filter(|lore| test(lore)).count();
    let own =
        operations(&|lore| lore.lets_through(caller) && !nobody.is_some_and(|it| lore.lets_through(it)));
    for denial in [Denial::Unauthorized, Denial::LoginRedirect, Denial::Forbidden] {
        let refused =
            operations(&|lore| lore.denials.contains_key(&(caller, denial)) && !lore.lets_through(caller));
        // A user with few rights gets many 403s, but gets further than nobody somewhere.
        if refused > own && (denial != Denial::Forbidden || own == 0 || name.is_none()) {
            let (denial, refused) = (denial.words(), counted(refused, "operation"));
            let reason = match name {
                Some(name) => format!(
                    "the user `{name}` got {denial} from {refused}; check its `headers` or its `login`"
                ),
                None => format!("{refused} answered only {denial}; give the service `users`"),
            };
            return Some(Gap::new(GapKind::Access, reason));
        }
    }

    let sum = |count: &dyn Fn(&Lore) -> usize| walk.lore.iter().map(count).sum::<usize>();
    let (lost, all) = (
        sum(&|it| it.count(|own, status| own == caller && status == 401)),
        sum(&|it| it.count(|own, _| own == caller)),
    );
    let reason = format!(
        "the user `{}` lost its login, and got 401 for {lost} of {all} requests; give it one that lasts",
        name?
    );
    (2 * lost > all).then(|| Gap::new(GapKind::Access, reason))
}

fn of_rate_limit(walk: &Walk) -> Option<Gap> {
    let count =
        |wanted: fn(usize, u16) -> bool| walk.lore.iter().map(|lore| lore.count(wanted)).sum::<usize>();
    let (limited, all) = (count(|_, status| status == TOO_MANY_REQUESTS), count(|_, _| true));
    let reason = format!("{limited} of {all} requests got 429; raise the service's rate limit for this run");
    (4 * limited > all).then(|| Gap::new(GapKind::RateLimit, reason))
}
