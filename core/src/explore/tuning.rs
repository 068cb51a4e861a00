//! The numbers that exploring is tuned by, each with its reason.

use std::time::Duration;

// Sessions

/// A longer `Retry-After` is taken as the reply, since waiting for it would outlast the run.
pub const LONGEST_WAIT: Duration = Duration::from_secs(15);
pub const USUAL_WAIT: Duration = Duration::from_secs(1);
pub const ALL_WAITS: Duration = Duration::from_secs(120);
/// So many replies of 429 in a row end exploring.
pub const MOST_THROTTLED_IN_A_ROW: usize = 30;
/// A user who was refused so often in a row, after a write, may be gone.
pub const REFUSALS_BEFORE_A_CHECK: usize = 4;
/// It is gone if so many reads that worked for it are all refused.
pub const READS_OF_A_CHECK: usize = 3;
/// Fresh starts of one side after a crash, a hang or a lost user.
pub const MOST_RECOVERIES: usize = 12;
/// An operation is given up once it has harmed a side more often. A crash of both sides counts twice.
pub const MOST_HARMS: usize = 1;
pub const MOST_HARMS_OF_THE_NEAREST: usize = 3;
/// Once head alone has gone down so often, there is a cause, and more starts would only add to it.
pub const MOST_FAILURES_OF_HEAD: usize = 2;

/// To learn whether a start undoes a write, so many creations are each looked for in so many reads.
pub const WRITES_TO_SHOW: usize = 6;
pub const READS_TO_SHOW_A_WRITE: usize = 5;

// Reproducing

/// The rest are not checked. Each adds a few requests to every confirming start.
pub const MOST_SUSPECTS: usize = 40;
pub const SUSPECTS_OF_ONE_CAUSE: usize = 8;
/// Requests that shrinking may send for one suspect, and for all.
pub const REQUESTS_TO_SHRINK_ONE: usize = 150;
pub const REQUESTS_TO_SHRINK_ALL: usize = 600;
/// A resource that more writes name, such as their user, says little about which of them matter.
pub const MOST_RELATED_WRITES: usize = 60;
/// A failure that shows so often in a row is taken to show always.
pub const TRIES_OF_A_FAILURE: usize = 10;
/// A failure that shows by chance is sent so often that it should show this many times in each start.
pub const FAILURES_IN_A_START: usize = 4;
pub const MOST_REPEATS: usize = 200;

// The budget, in requests

pub mod budget {
    pub const FOR_AN_OPERATION: usize = 90;
    pub const LEAST: usize = 1200;
    pub const MOST: usize = 2400;
    /// For a quick run: a few seconds of most services.
    pub const QUICK: usize = 500;
    /// A large service gets more than the most: an operation may need a resource that is made for it.
    pub const TO_ASK_ONCE: usize = 3;
}
/// The operations that only head has get the budget divided by this, on top of it.
pub const FOR_NEW_OPERATIONS: usize = 8;
/// In requests. Sorting all differences into suspects takes time once there are many.
pub const BETWEEN_LOOKS_AT_SUSPECTS: usize = 25;
/// Turns in a row that send nothing, before it is taken that none will.
pub const IDLE_TURNS: usize = 300;

/// What each way of searching gets, where single mutations get 1.
pub mod share {
    pub const CRAWL: f64 = 0.2;
    pub const COMBINE: f64 = 0.08;
    /// Where traces say which requests are worth combining.
    pub const COMBINE_WITH_TRACES: f64 = 0.25;
    /// For the steps before a comparison, while there are any to try.
    pub const PLANS: f64 = 0.7;
    pub const SEQUENCES: f64 = 0.2;
    /// Once every changed line has run, new paths matter little.
    pub const CRAWL_WITH_ALL_RUN: f64 = 0.07;
    /// In a service with actions or stages, most rules lie behind several steps.
    pub const SEQUENCES_WITH_RULES: f64 = 1.5;
    /// Of the whole budget, for links before the first write.
    pub const OF_FIRST_LINKS: f64 = 0.08;
    /// And for asking each read as the other callers.
    pub const OF_OTHER_CALLERS: f64 = 0.1;
}

// Traces

/// How close a statement is to the change, where a changed one is at 1.
pub mod closeness {
    pub const OF_THE_FUNCTION: f64 = 0.65;
    /// The factor for each call between a function and a changed one.
    pub const EACH_CALL: f64 = 0.55;
    /// A statement that names a changed function, and those on the way to it.
    pub const OF_A_CALL: f64 = 0.5;
    /// The factor for each statement between one and a changed one that has not run.
    pub const EACH_STATEMENT: f64 = 0.85;
    /// Closeness counts as a share of the best so far, but never of less than this.
    pub const LEAST_BEST: f64 = 0.3;
}
/// Changed statements that are no further apart are taken as one change.
pub const LINES_WITHIN_A_CHANGE: usize = 3;
/// Of one request.
pub const MOST_COMPARED: usize = 60;
/// The calls of so many changed functions are looked for.
pub const MOST_USES_FOLLOWED: usize = 50;
/// For so many requests of an operation that run a comparison, the steps before them are looked at.
pub const PLANS_OF_A_COMPARISON: usize = 3;
/// Of the values in replies that are near one which the code compared.
pub const MOST_LIKE_VALUES: usize = 6;
/// After a write that went a new way through the changed code.
pub const READS_AFTER_A_NEW_WAY: usize = 8;
/// On how many a mutation is tried again, if it was refused before it came to the changed code.
pub const OTHER_RESOURCES: usize = 4;
/// On how many an input is tried, once it has gone a new way through a changed line.
pub const OTHER_OPERATIONS: usize = 2;
pub const MOST_EARLIER_WRITES: usize = 5;
pub const VALUES_OF_AN_EARLIER_WRITE: usize = 16;
pub const WRITES_SEARCHED: usize = 100;
/// How many values are tried for one input, to bring two operands together.
pub const LONGEST_APPROACH: usize = 6;
/// How often a step is repeated to bring a count to its limit.
pub const LONGEST_CLIMB: usize = 60;

/// With the usual budget, so many requests in a row that gain nothing end a search.
pub mod stall {
    /// Here only a changed line that runs for the first time is a gain.
    pub const WITH_A_SUSPECT: usize = 300;
    pub const WITH_ALL_RUN: usize = 900;
    /// Where what a line does depends on the steps before it, running it in every way says less.
    pub const WITH_RULES: usize = 1400;
    pub const WITH_LINES_LEFT: usize = 1000;
}

// The scheduler

/// How likely each kind of mutation is to lead somewhere.
pub mod prior {
    /// The code compared a value of the request with it.
    pub const COMPARED: f64 = 2.0;
    /// The same, where the value had been changed on its way, or may be equal by chance.
    pub const DERIVED: f64 = 0.7;
    /// Which inputs are live is learned before any is varied.
    pub const KEY: f64 = 1.6;
    /// The config or the contract asks for it.
    pub const GIVEN: f64 = 1.0;
    pub const CHOICE: f64 = 0.8;
    pub const EDGE: f64 = 0.6;
    pub const SEEN: f64 = 0.5;
    pub const WRONG: f64 = 0.35;
    pub const ODD: f64 = 0.2;
}

/// How much a word of the code counts, by where it stands.
pub mod weight {
    /// Only one side has it.
    pub const CHANGED_WORD: f64 = 1.3;
    pub const CHANGED_LINE: f64 = 1.0;
    pub const CHANGED_FUNCTION: f64 = 0.7;
    /// The factor for each call between it and the change.
    pub const EACH_CALL: f64 = 0.6;
    pub const CALLED: f64 = 0.3;
    pub const HANDLER: f64 = 0.5;
    /// A function that ran for the first time when one input of a request was changed.
    pub const UNLOCKED: f64 = 0.6;
    /// One of many that an operation ran.
    pub const RUN: f64 = 0.25;
    /// The factor for the words of the change, in a request that is not known to come near it.
    pub const FROM_AFAR: f64 = 0.7;
    pub const ANY_KEY: f64 = 0.15;
}

/// What an entry of the corpus is worth, where a success is worth 1.
pub mod merit {
    /// Another value for the input that made it invalid may get further.
    pub const INVALID: f64 = 0.4;
    /// Another spelling may get past the check.
    pub const DENIED_AT_THE_CHANGE: f64 = 0.7;
    pub const REFUSED: f64 = 0.25;
    /// Its input changed nothing, and only the code speaks for it.
    pub const UNPROVEN: f64 = 0.35;
    /// The service answers it as it does any other path.
    pub const UNKNOWN_PATH: f64 = 0.12;
    /// Whatever is added to a request that finds nothing, it still finds nothing.
    pub const EMPTY: f64 = 0.3;
    /// An order or a page's size shows only in a list of several items.
    pub const ONE_ITEM: f64 = 0.5;
    /// A script, a style or an image.
    pub const FILE: f64 = 0.1;
    /// The sides went different ways for it, so a small step may make their replies differ.
    pub const DIVERGING: f64 = 3.0;
    /// It was the first to go some way through the changed code.
    pub const NEW_NEAR_THE_CHANGE: f64 = 1.5;
    pub const NEW_TO_THE_SERVICE: f64 = 1.5;
    /// It may take several requests, with what it needs and what reads it back.
    pub const WRITE: f64 = 0.6;
    pub const EACH_INPUT: f64 = 0.8;
    pub const ENTRIES_OF_AN_OPERATION: f64 = 10.0;
}

pub mod pull {
    /// The input by which an entry was found is the likeliest to lead further.
    pub const OF_THE_LEAD: f64 = 2.5;

    /// How many times more is spent at a closeness from 0 to 1.
    pub fn of(closeness: f64) -> f64 {
        1.0 + 15.0 * closeness.powi(2) + 60.0 * closeness.powi(6)
    }
}

/// How much each earlier try takes from a score.
pub mod fatigue {
    /// The same mutation on a like request.
    pub const IN_A_CONTEXT: f64 = 6.0;
    pub const OF_A_PAIR: f64 = 0.7;
    pub const ANYWHERE: f64 = 0.7;
    /// A key that one operation ignores, another may read.
    pub const OF_A_KEY: f64 = 0.15;
    pub const OF_AN_INPUT: f64 = 0.05;
    pub const OF_AN_OPERATION: f64 = 0.03;
    /// Of all requests that went the same way through the changed functions.
    pub const OF_A_PATH: f64 = 0.02;
    pub const OF_AN_ENTRY: f64 = 0.015;
}
/// A mutation that scores less is not worth a request.
pub const LEAST_SCORE: f64 = 0.002;
/// An entry gets new candidates after so many, from what was learned since.
pub const REFRESH_AFTER: usize = 20;
/// In bytes. An entry with such a reply is worth half, as it costs more.
pub const LARGE_REPLY: f64 = 100_000.0;

// Making requests

pub const MOST_REPAIRS: usize = 10;
pub const REPAIRS_OF_WHAT_WORKED: usize = 2;
pub const REPAIRS_OF_A_MUTATION: usize = 3;
/// An operation that has been refused so often, and never worked, is no longer asked for resources.
pub const HOPELESS_AFTER: usize = 20;
/// So many of its successes may show no resource, before an operation is no longer asked for one.
pub const FRUITLESS_CREATIONS: f64 = 2.0;
/// How many resources may be made, one for the other, on the way to a request.
pub const DEEPEST_MAKING: usize = 5;
/// A caller who was refused so often, and never let through, is no longer chosen for an operation.
pub const REFUSALS_OF_A_CALLER: usize = 4;
/// After so many denials, a write that worked is taken to have used up its right, as a one-time token does.
pub const DENIALS_OF_A_SPENT_WRITE: f64 = 3.0;
/// How many other kinds of resource a path is tried with, where no reply has shown one of its own.
pub const KINDS_FOR_A_PATH: usize = 4;
pub const MOST_WORKING: usize = 3;
pub const DEFERRED_OF_AN_OPERATION: usize = 1;
pub const APPENDED_STEPS: std::ops::RangeInclusive<usize> = 5..=11;
pub const LONGEST_REPLAY: usize = 6;
pub const MOST_BLOCKED: usize = 2;
pub const MOST_REPEATS_OF_A_STEP: usize = 26;
pub const MOST_CHOICES: usize = 16;
/// Of an object that is made of the code's keys.
pub const MOST_MEMBERS: usize = 8;
pub const MOST_AFFIXES: usize = 16;
pub const LONGEST_TEXT: f64 = 10_000.0;
pub const LONGEST_LIST: f64 = 200.0;

// Reading code and replies

/// Of each role, for one request.
pub const MOST_WORDS: usize = 80;
/// More words that only one side has are new code, and say no more than any others.
pub const MOST_CHANGED_WORDS: usize = 8;
pub const LONGEST_WORD: usize = 40;
pub const DEEPEST_FIELD: usize = 5;
pub const MOST_ITEMS: usize = 40;
pub const MOST_FIELDS: usize = 60;
pub const MOST_VALUES_OF_A_NAME: usize = 24;
pub const VALUES_OF_A_FIELD: usize = 3;
pub const LONGEST_VALUE: usize = 2000;
/// In words.
pub const LONGEST_REFUSAL: usize = 200;
/// Later replies of a read are searched for links only if they are new in some way.
pub const REPLIES_READ_FOR_LINKS: usize = 3;
/// Links with the same operation and the same names in their query.
pub const LINKS_OF_A_SHAPE: usize = 2;
pub const MOST_LINKS_DUE: usize = 2000;
/// Replies are kept until a session ends, so an operation with large ones is asked less.
pub const MOST_BYTES_OF_AN_OPERATION: usize = 32 * crate::limits::MIB;

pub mod mail {
    /// Each use of a mail gets a second try with a later one, since the first may have been for another account.
    pub const TRIES: usize = 2;
    /// The link that matters comes before those of a footer.
    pub const LINKS_OF_A_MAIL: usize = 5;
    /// A redirect, a form, and the page that says that it worked.
    pub const PAGES_AFTER_A_LINK: usize = 3;
    /// How many of the addresses that other writes took are given to each write.
    pub const ADDRESSES: usize = 3;
    /// For the mail of the steps that wait until the end.
    pub const LAST_REQUESTS: usize = 20;
}
