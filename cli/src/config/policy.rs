//! Keeps head's committed rules and `failOn` from passing head's own changes.

use samediff_core::rules::{FailOn, Level, Rule};

use super::capture::CaptureConfig;
use super::differential::{Config, Routes};

/// The rules and the `failOn` of a config, or of one service's routes.
#[derive(Clone, Default)]
struct Policy {
    rules: Vec<Rule>,
    fail_on: Option<FailOn>,
}

/// Undoes in `used` what head loosens, and names each such setting. What `used` has and head lacks is the user's own
/// edit, and stays. Without `head`, all of `used` is head's.
pub fn hold_to_base(used: &mut Config, base: &Config, head: Option<&Config>) -> Vec<String> {
    let of_config = |it: &Config| Policy { rules: it.rules.clone(), fail_on: it.fail_on };
    let of_routes = |it: &CaptureConfig| Policy { rules: it.rules.clone(), fail_on: it.fail_on };
    let mut waiting = Vec::new();

    let own = of_config(used);
    let held = own.held_to(&of_config(base), &head.map_or(own.clone(), of_config), &mut waiting);
    (used.rules, used.fail_on) = (held.rules, held.fail_on);

    for service in &mut used.services {
        let in_config = |config: &Config| {
            let same_named = config.services.iter().find(|it| it.name == service.name)?;
            Some(same_named.capture_config().map(of_routes).unwrap_or_default())
        };
        // A new service has no policy at base.
        let (Some(base), head) = (in_config(base), head.map(in_config)) else { continue };
        let Some(Routes::Inline(routes)) = &mut service.routes else { continue };
        let own = of_routes(routes);
        let head = head.map_or(own.clone(), Option::unwrap_or_default);
        let held = own.held_to(&base, &head, &mut waiting);
        (routes.rules, routes.fail_on) = (held.rules, held.fail_on);
    }
    waiting
}

impl Policy {
    fn held_to(&self, base: &Self, head: &Self, waiting: &mut Vec<String>) -> Self {
        let waits = |rule: &Rule| rule.may_hide() && head.rules.contains(rule) && !base.rules.contains(rule);
        // A rule that waits may be an edit of one of base's, which then holds in its place.
        let is_edited = self.rules.iter().any(waits);

        // Of two equally narrow rules the last decides, so base's keep their order.
        let mut rules = Vec::new();
        for rule in &base.rules {
            if self.rules.contains(rule) || (is_edited && rule.may_hide() && !head.rules.contains(rule)) {
                rules.push(rule.clone());
            } else if rule.level == Some(Level::Fail) && !head.rules.contains(rule) {
                waiting.push(format!("the removal of the rule {rule}"));
                rules.push(rule.clone());
            }
        }
        for rule in self.rules.iter().filter(|rule| !base.rules.contains(rule)) {
            if waits(rule) {
                waiting.push(format!("the rule {rule}"));
            } else {
                rules.push(rule.clone());
            }
        }

        if self.fail_on == head.fail_on && FailOn::is_looser(head.fail_on, base.fail_on) {
            let setting = head.fail_on.map(|level| format!("`failOn: {level}`"));
            waiting.push(setting.unwrap_or("the removal of `failOn`".to_owned()));
            return Self { rules, fail_on: base.fail_on };
        }
        Self { rules, fail_on: self.fail_on }
    }
}
