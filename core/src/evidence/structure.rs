//! Weighs and words the differences in a tree's shape: types, presence, numbers of items, and order.

use super::classifier::{Classifier, Mode};
use super::facts::shape::{without_any_values, without_fresh_values};
use super::facts::{Fact, Lead, order, values};
use super::guess::varied::{SteadyDifference, Varied};
use super::profile::{Look, Profile, Stability, Variation};
use super::ruling::Ruling;
use super::trees::Site;
use super::{Change, Evidence, Finding, NoiseReason, Outcome};
use crate::compare::{Company, Order, Presence, Step};
use crate::document::{Json, Kind, Node};
use crate::observation::sample::Samples;
use crate::sides::{Side, Sides};
use crate::words::{counted, shortened};

const SORTED_BY_MINTED: NoiseReason =
    NoiseReason::new(Evidence::Minted, "every sample is sorted by ids that are new in each start");
const COMES_AND_GOES: &str = "it comes and goes";
pub(super) const VALUE_VARIES: &str = "its value varies";

type Nodes<'d> = Samples<'d, Option<Node<'d>>>;

impl Site<'_> {
    /// A finding about whole values.
    fn whole(&self, change: Change, nodes: &Nodes<'_>, witness: Sides<usize>) -> Finding {
        let steady = |at: usize| {
            let shown = nodes[at].value.map(|node| self.shown(node));
            shown.map(|it| without_fresh_values(&it.to_text(), nodes[at].places())).unwrap_or_default()
        };
        let mut edit = witness.map(steady);
        let is_unlike = |at: &usize, side: Side| match (nodes[*at].value, nodes[witness[side]].value) {
            (Some(node), Some(shown)) => !node.equals(shown),
            _ => false,
        };
        let base_varied = nodes.indexes(Side::Base).any(|at| is_unlike(&at, Side::Base));
        let head_varied =
            nodes.indexes(Side::Head).any(|at| is_unlike(&at, Side::Head) && steady(at) != edit.head);

        let detail =
            if base_varied || head_varied { String::new() } else { format!("{}\n{}", edit.base, edit.head) };
        if head_varied {
            edit.head = without_any_values(&edit.head);
        }
        let values = nodes.at(witness).map(|sample| sample.value.map(|node| self.shown(node)));
        Finding { base_varied, detail, ..Finding::at(self.trail, self.part, change, edit).showing(values) }
    }

    /// Sets the place aside if a rule ignores it.
    fn is_ignored(&self, nodes: &Nodes<'_>, outcome: &mut Outcome) -> bool {
        let Some(entry) = self.marks.ignoring(nodes.values().flatten().copied()) else { return false };
        let values = nodes.records().map(|sample| sample.value.map(|node| self.shown(node)));
        let finding = Finding::at(self.trail, self.part, Change::Value, Sides::default()).showing(values);
        outcome.noise.push(finding.set_aside(entry.reason()));
        true
    }

    /// The change of something that only one of two samples has.
    fn one_sided(&self, has_left: bool) -> Change {
        match (matches!(self.trail.steps.last(), Some(Step::Key(_))), has_left) {
            (true, true) => Change::Removed,
            (true, false) => Change::Added,
            (false, true) => Change::ItemRemoved,
            (false, false) => Change::ItemAdded,
        }
    }
}

impl Classifier<'_> {
    pub(super) fn opaque(&self, site: &Site<'_>, nodes: &Samples<'_, Node<'_>>, outcome: &mut Outcome) {
        site.is_ignored(&nodes.map(|node| Some(*node)), outcome);
    }

    pub(super) fn kind(&self, site: &Site<'_>, nodes: &Samples<'_, Node<'_>>, outcome: &mut Outcome) {
        let kinds = nodes.map(|node| node.kind());
        // Whether something is null is as easily random as any value.
        let look = if kinds.values().any(|kind| *kind == Kind::Null) { Look::Label } else { Look::Structure };
        let weighed = self.weigh_keys(&kinds, look, site.stability);

        let witness = weighed.witness(&kinds);
        let mut finding = site.whole(Change::Type, &nodes.map(|node| Some(*node)), witness);
        finding.edit = kinds.at(witness).map(|kind| kind.value.name().to_owned());
        let sometimes_agrees = weighed.lead.as_ref().is_some_and(|lead| !lead.contrast.is_in_every_sample());
        let finding = match weighed.new_behaviour() {
            Some(Change::Unstable) if sometimes_agrees => finding.became(Change::Unstable, VALUE_VARIES),
            Some(Change::Constant) if sometimes_agrees => {
                let behaviour = format!("it is always {}", finding.edit.head);
                finding.became(Change::Constant, &behaviour)
            }
            _ => finding,
        };
        self.enter(&weighed, finding, outcome);
    }

    pub(super) fn presence(&self, site: &Site<'_>, presence: &Presence<'_>, outcome: &mut Outcome) {
        let Presence { nodes, company } = presence;
        if site.is_ignored(nodes, outcome) {
            return;
        }
        let (look, stability) = match company {
            Company::OneWay => (Look::Structure, site.stability),
            Company::Mixed => (Look::Word, site.stability),
            Company::Crowd if site.stability == Stability::Firm => (Look::Word, Stability::InACrowd),
            Company::Crowd | Company::Window => (Look::Word, Stability::Passing),
        };
        let is_there = nodes.map(Option::is_some);
        let weighed = self.weigh_keys(&is_there, look, stability);

        let witness = weighed.witness(&is_there);
        let has_left = is_there[witness.base].value;
        let finding = site.whole(site.one_sided(has_left), nodes, witness);
        // What each start gives to its first visit alone, such as a cookie, does not come by chance.
        let is_for_first_visits = !has_left
            && is_there.of(Side::Head).iter().all(|sample| sample.value == (sample.scene.turn == 0));
        let finding = match weighed.new_behaviour() {
            Some(Change::Unstable) if !is_for_first_visits => {
                finding.became(Change::Unstable, COMES_AND_GOES)
            }
            Some(Change::Constant) if !has_left => finding.became(Change::Constant, "it is always there"),
            _ => finding,
        };
        self.enter(&weighed, finding, outcome);
    }

    pub(super) fn turnover(
        &self,
        site: &Site<'_>,
        items: &Samples<'_, Vec<Node<'_>>>,
        outcome: &mut Outcome,
    ) {
        let is_kept = |item: &&Node<'_>| site.marks.ignoring([**item]).is_none();
        let counts = items.map(|items| items.iter().filter(is_kept).count());
        if counts.agree() {
            site.is_ignored(&items.map(|items| items.first().copied()), outcome);
            return;
        }
        // Having none at all is no slip of a count.
        let has_none = Sides::BOTH.any(|side| counts.of(*side).iter().all(|count| count.value == 0));
        let weighed =
            self.weigh_keys(&counts, if has_none { Look::Word } else { Look::Number }, site.stability);

        let witness = weighed.witness(&counts);
        let has_left = counts[witness.base].value > counts[witness.head].value;
        let fuller = if has_left { witness.base } else { witness.head };
        let example = items.map_index(|at| items[at].value.last().copied().filter(|_| at == fuller));
        let finding = site.whole(site.one_sided(has_left), &example, witness);
        let finding = match weighed.new_behaviour() {
            Some(Change::Unstable) => finding.became(Change::Unstable, COMES_AND_GOES),
            _ => {
                let describe = |side: Side| match weighed.profile.varies_on(side) {
                    true => "a varying number".to_owned(),
                    false => counts[witness[side]].value.to_string(),
                };
                let Sides { base, head } = Sides::BOTH.map(describe);
                let edit = Sides::twice(format!("items that come and go ({base} → {head})"));
                Finding { edit, detail: String::new(), ..finding }
            }
        };
        self.enter(&weighed, finding, outcome);
    }

    pub(super) fn order(&self, site: &Site<'_>, order: &Order<'_>, outcome: &mut Outcome) {
        let sequences = &order.sequences;
        let profile = Profile::of(sequences, Look::Id, site.stability);
        let mut leads = values::leads(sequences, &profile);
        // No caller can rely on an order that base's processes draw, so head may keep to one of them.
        let is_one_of_bases = |Lead { fact, contrast, .. }: &Lead| {
            let is_drawn = profile.variation.base == Variation::BetweenStarts && contrast.starts_shown > 1;
            *fact == Fact::Constant && is_drawn && !contrast.is_in_every_start()
        };
        leads.retain(|lead| lead.fact != Fact::OwnValue && !is_one_of_bases(lead));
        leads.extend(profile.varies().then(|| order::ranking(sequences)).flatten());
        let mut weighed = self.rule(leads, profile, None);

        let is_noise = matches!(weighed.ruling, Ruling::Noise(_));
        if let Some(entry) = site.marks.find(order.lists.values().copied(), |rule| rule.unordered.is_some()) {
            (weighed.ruling, weighed.want) = (Ruling::Noise(entry.reason()), None);
        } else if self.mode != Mode::Bare && !is_noise && self.is_sorted_by_minted(order) {
            let is_assumed = self.mode == Mode::Guessing;
            weighed.ruling = Ruling::Noise(NoiseReason { is_assumed, ..SORTED_BY_MINTED });
        }

        let mut finding = reordered(site, order, weighed.witness(sequences));
        finding.is_of_scalars = order.items.iter().all(|item| !item.kind().is_container());
        if self.mode == Mode::Guessing {
            let field = (site.part, finding.subject.clone());
            match profile.varies_on(Side::Base) {
                true => outcome.varied.push(Varied { field, values: Vec::new(), repeats: false }),
                false => {
                    let siblings = site.trail.siblings();
                    finding.steady_differences.push(SteadyDifference {
                        field,
                        values: None,
                        was_sampled: true,
                        siblings,
                    })
                }
            }
        }
        let finding = match weighed.new_behaviour() {
            Some(Change::Unstable) => Finding {
                steady_differences: finding.steady_differences.clone(),
                ..finding.became(Change::Unstable, "its order varies")
            },
            Some(_) => finding.became(Change::Constant, "its order no longer varies"),
            None if profile.varies() => finding.became(Change::Order, "beyond its ties"),
            None => finding,
        };
        self.enter(&weighed, finding, outcome);
    }

    fn is_sorted_by_minted(&self, order: &Order<'_>) -> bool {
        let ids = order.lists.map(|list| {
            let id = |item| order.key.and_then(|key| Node::get(item, key)).unwrap_or(item).text();
            list.items().map(id).collect::<Vec<_>>()
        });
        let all_run = |rising: bool| ids.values().all(|ids| ids.is_sorted_by(|a, b| (a < b) == rising));
        ids[0].value.iter().any(|id| self.memory.links.is_known(id)) && (all_run(true) || all_run(false))
    }
}

fn reordered(site: &Site<'_>, order: &Order<'_>, witness: Sides<usize>) -> Finding {
    const SHOWN: usize = 6;
    let sequences = order.sequences.at(witness).map(|sample| &sample.value);
    let moves = &order.moves[if witness.base == 0 { witness.head } else { witness.base }];
    let how = match sequences.base.iter().eq(sequences.head.iter().rev()) {
        true => "reversed".to_owned(),
        false => format!("{} of {} moved", moves.len(), counted(order.items.len(), "item")),
    };

    let unmoved = sequences.base.iter().zip(sequences.head).take_while(|(a, b)| a == b).count();
    let label = |item: &usize| {
        let item = order.items[*item];
        let telling = order.key.and_then(|key| item.get(key)).unwrap_or(item);
        shortened(&site.shown(telling).to_text(), 24).into_owned()
    };
    let values = sequences.map(|sequence| {
        let labels: Vec<_> = sequence[unmoved..].iter().take(SHOWN).map(label).collect();
        let start = if unmoved > 0 { "…, " } else { "" };
        let end = if sequence.len() > unmoved + SHOWN { ", …" } else { "" };
        Some(Json::of(&format!("{start}{}{end}", labels.join(", "))))
    });

    let mut finding = Finding::at(site.trail, site.part, Change::Order, Sides::new(String::new(), how));
    finding.detail = format!("{moves:?}");
    if witness.base == 0 {
        finding.place.moves.clone_from(moves);
    }
    finding.showing(values)
}
