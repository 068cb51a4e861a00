//! Samples: values with the start of the program that gave them, and the moment at which it did.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::snapshot::Snapshot;
use crate::document::Json;
use crate::sides::{Side, Sides};

/// The lower numbers stand for the folder and the origin of a start.
pub(crate) const FIRST_PROXY_PLACE: u8 = 4;

/// One start of a service, or one run of a probe.
#[derive(Debug)]
pub(crate) struct Start<'s> {
    pub side: Side,
    /// Among the starts of its side, from 0.
    pub number: usize,
    /// How often its side had been set up anew.
    pub setup: usize,
    /// The spellings of its origin, its folder and its proxies, for the tokenizer.
    pub places: Vec<(String, u8)>,
    pub port: Option<String>,
    /// The earliest time, in milliseconds since 1970, at which it can have made something.
    pub since: Option<i64>,
    /// The content of each JWT that it gave, by the token's mask.
    pub tokens: Option<&'s BTreeMap<String, Json>>,
    /// Its snapshot, if its calls and databases were watched.
    pub watched: Option<&'s Snapshot<'s>>,
}

impl Start<'_> {
    /// A start of which nothing is known but its side, as for a document.
    pub(crate) fn bare(side: Side) -> Self {
        Self {
            side,
            number: 0,
            setup: 0,
            places: Vec::new(),
            port: None,
            since: None,
            tokens: None,
            watched: None,
        }
    }

    pub(crate) fn located(self, base_url: &str, folders: &[String], proxy_ports: &[u16]) -> Self {
        const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
        let (scheme, rest) = base_url.split_once("://").unwrap_or_default();
        let host = rest.split('/').next().unwrap_or_default();
        let origin = format!("{scheme}://{host}");
        let encoded = utf8_percent_encode(&origin, COMPONENT).to_string();

        let mut places: Vec<_> = folders.iter().map(|folder| (folder.clone(), 0)).collect();
        if !host.is_empty() {
            let whole = base_url.trim_end_matches('/').to_owned();
            places.extend([(whole, 1), (origin, 1), (encoded, 2), (host.into(), 3)]);
        }
        let spellings = ["127.0.0.1:", "127.0.0.1%3A", "localhost:", "localhost%3A"];
        let of_proxies = proxy_ports.iter().flat_map(|port| spellings.map(|host| format!("{host}{port}")));
        places.extend(of_proxies.zip(FIRST_PROXY_PLACE..=u8::MAX));
        places.retain(|(place, _)| !place.is_empty());
        places.sort_by_cached_key(|(place, _)| Reverse(place.len()));
        Self { places, port: host.rsplit_once(':').map(|(_, port)| port.to_owned()), ..self }
    }
}

/// Where and when one sample was taken.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scene<'s> {
    pub start: &'s Start<'s>,
    /// How many times the same was asked before in this start.
    pub turn: usize,
    /// From asking to the answer, in milliseconds since 1970. Old snapshots have none.
    pub window: Option<(i64, i64)>,
}

/// A value with the scene in which it was observed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Seen<'s, T> {
    pub value: T,
    pub scene: &'s Scene<'s>,
}

impl<'s, T> Seen<'s, T> {
    /// Another value from the same scene.
    pub(crate) fn with<U>(&self, value: U) -> Seen<'s, U> {
        Seen { value, scene: self.scene }
    }

    pub(crate) fn side(&self) -> Side {
        self.scene.start.side
    }

    pub(crate) fn places(&self) -> &'s [(String, u8)] {
        &self.scene.start.places
    }
}

/// What one place held: base's samples and then head's, each side's in the order in which they were taken.
/// Neither side is empty. A side's first sample is its record.
#[derive(Debug, Clone)]
pub(crate) struct Samples<'s, T> {
    all: Vec<Seen<'s, T>>,
    first_of_head: usize,
}

impl<'s, T> Samples<'s, T> {
    /// `None` unless both sides have a sample.
    pub(crate) fn new(all: impl IntoIterator<Item = Seen<'s, T>>) -> Option<Self> {
        let all = Vec::from_iter(all);
        let first_of_head = all.partition_point(|sample| sample.side() == Side::Base);
        (1..all.len()).contains(&first_of_head).then_some(Self { all, first_of_head })
    }

    pub(crate) fn pair(Sides { base, head }: Sides<Seen<'s, T>>) -> Self {
        Self { all: vec![base, head], first_of_head: 1 }
    }

    pub(crate) fn of(&self, side: Side) -> &[Seen<'s, T>] {
        &self.all[self.indexes(side)]
    }

    pub(crate) fn indexes(&self, side: Side) -> std::ops::Range<usize> {
        match side {
            Side::Base => 0..self.first_of_head,
            Side::Head => self.first_of_head..self.all.len(),
        }
    }

    /// A side's samples, start by start.
    pub(crate) fn starts(&self, side: Side) -> impl Iterator<Item = &[Seen<'s, T>]> + Clone {
        self.of(side).chunk_by(|a, b| a.scene.start.number == b.scene.start.number)
    }

    pub(crate) fn record_indexes(&self) -> Sides<usize> {
        Sides::new(0, self.first_of_head)
    }

    pub(crate) fn records(&self) -> Sides<&Seen<'s, T>> {
        self.at(self.record_indexes())
    }

    pub(crate) fn at(&self, indexes: Sides<usize>) -> Sides<&Seen<'s, T>> {
        indexes.map(|index| &self.all[index])
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &T> + Clone {
        self.all.iter().map(|sample| &sample.value)
    }

    pub(crate) fn map<'a, U>(&'a self, mut pick: impl FnMut(&'a T) -> U) -> Samples<'s, U> {
        self.map_seen(|sample| pick(&sample.value))
    }

    pub(crate) fn map_seen<'a, U>(&'a self, mut pick: impl FnMut(&'a Seen<'s, T>) -> U) -> Samples<'s, U> {
        let all = self.all.iter().map(|sample| sample.with(pick(sample))).collect();
        Samples { all, first_of_head: self.first_of_head }
    }

    /// A value for each sample, from its index.
    pub(crate) fn map_index<U>(&self, mut pick: impl FnMut(usize) -> U) -> Samples<'s, U> {
        let all = self.all.iter().enumerate().map(|(index, sample)| sample.with(pick(index))).collect();
        Samples { all, first_of_head: self.first_of_head }
    }

    /// The samples that have a part, if both sides have one that does.
    pub(crate) fn part<'a, U>(&'a self, mut pick: impl FnMut(&'a T) -> Option<U>) -> Option<Samples<'s, U>> {
        Samples::new(self.all.iter().filter_map(|sample| Some(sample.with(pick(&sample.value)?))))
    }

    /// A part of each sample, if every sample has it.
    pub(crate) fn each<'a, U>(&'a self, pick: impl FnMut(&'a T) -> Option<U>) -> Option<Samples<'s, U>> {
        self.part(pick).filter(|parts| parts.len() == self.len())
    }

    pub(crate) fn only_records(&self) -> Self
    where
        T: Clone,
    {
        Self::pair(self.records().map(Seen::clone))
    }
}

impl<T: PartialEq> Samples<'_, T> {
    pub(crate) fn agree(&self) -> bool {
        are_equal(&self.all)
    }

    /// Whether the samples of one side differ among themselves.
    pub(crate) fn vary_on(&self, side: Side) -> bool {
        !are_equal(self.of(side))
    }

    pub(crate) fn vary_on_a_side(&self) -> bool {
        Sides::BOTH.any(|side| self.vary_on(*side))
    }

    pub(crate) fn vary_within_a_start(&self, side: Side) -> bool {
        !self.starts(side).all(are_equal)
    }
}

pub(crate) fn are_equal<T: PartialEq>(samples: &[Seen<'_, T>]) -> bool {
    samples.iter().skip(1).all(|sample| sample.value == samples[0].value)
}

impl<'s, T> std::ops::Deref for Samples<'s, T> {
    type Target = [Seen<'s, T>];

    fn deref(&self) -> &Self::Target {
        &self.all
    }
}
