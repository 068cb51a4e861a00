//! Times in their common spellings.

use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

pub(crate) const DAY: i64 = 86_400_000;

/// A time as a reply spelled it. A time without a zone is read as UTC.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Moment {
    /// Since 1970, or since midnight if there is no date.
    pub millis: i64,
    pub dated: bool,
    /// The smallest step that the spelling can show, in milliseconds.
    pub resolution: i64,
    /// Such as `YYYY-MM-DDThh:mm:ssZ`.
    pub spelling: String,
    pub fraction_digits: usize,
}

/// Where two read the same text, the longer reading comes first.
const DATES: [(&str, &str); 18] = [
    ("%Y-%m-%d", "YYYY-MM-DD"),
    ("%Y/%m/%d", "YYYY/MM/DD"),
    ("%m/%d/%Y", "N/N/YYYY"),
    ("%d/%m/%Y", "N/N/YYYY"),
    ("%d.%m.%Y", "DD.MM.YYYY"),
    ("%d/%b/%Y", "DD/Mon/YYYY"),
    ("%d-%b-%Y", "DD-Mon-YYYY"),
    ("%d %b %Y", "DD Mon YYYY"),
    ("%d %B %Y", "DD Mon YYYY"),
    ("%a, %d %b %Y", "Day, DD Mon YYYY"),
    ("%a, %d-%b-%Y", "Day, DD-Mon-YYYY"),
    ("%a %b %d %Y", "Day Mon DD YYYY"),
    ("%A, %B %d, %Y", "Day, Mon DD, YYYY"),
    ("%A, %d %B %Y", "Day, DD Mon YYYY"),
    ("%b %d, %Y", "Mon DD, YYYY"),
    ("%b. %d, %Y", "Mon DD, YYYY"),
    ("%B %d, %Y", "Mon DD, YYYY"),
    ("%Y%m%dT", "YYYYMMDDT"),
];

/// Spellings in which the year follows the time.
const YEAR_LAST: [(&str, &str); 2] = [
    ("%a %b %e %H:%M:%S %Y", "Day Mon DD hh:mm:ss YYYY"),
    ("%a %b %e %H:%M:%S UTC %Y", "Day Mon DD hh:mm:ss UTC YYYY"),
];

const NAMES: &str = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun";

impl Moment {
    /// The time that `text` starts with, and its length in bytes.
    pub(crate) fn read(text: &str) -> Option<(Self, usize)> {
        if !may_start_time(text) {
            return None;
        }
        let whole = |(format, spelling): (&str, &str), resolution| {
            let (parsed, len) = BrokenDownTime::parse_prefix(format, text).ok()?;
            let time = parsed.to_datetime().ok().filter(|time| time.year() >= 1000)?;
            let millis = Offset::UTC.to_timestamp(time).ok()?.as_millisecond();
            Some((
                Self { millis, dated: true, resolution, spelling: spelling.into(), fraction_digits: 0 },
                len,
            ))
        };
        let named = text.starts_with(|c: char| c.is_ascii_alphabetic());
        if let Some(found) = YEAR_LAST.into_iter().filter(|_| named).find_map(|format| whole(format, 1000)) {
            return Some(found);
        }
        let Some((date, len)) = DATES.into_iter().find_map(|format| whole(format, DAY)) else {
            return Self::default().with_time_of_day(text, "", ":");
        };
        let colon = if date.spelling.ends_with('T') { "" } else { ":" };
        let timed = ["T", " ", ", ", " at ", ":", ""].into_iter().find_map(|joint| {
            let (moment, more) =
                date.clone().with_time_of_day(text[len..].strip_prefix(joint)?, joint, colon)?;
            Some((moment, len + joint.len() + more))
        });
        timed.or(Some((date, len)))
    }

    /// A number read as a time since 1970, in the unit that its length suggests.
    pub(crate) fn from_epoch(number: &str) -> Option<Self> {
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let (unit, per_second) = match whole.len() {
            10 => ("seconds", 1.0),
            13 => ("milliseconds", 1e3),
            16 => ("microseconds", 1e6),
            19 => ("nanoseconds", 1e9),
            _ => return None,
        };
        let millis = (number.parse::<f64>().ok()? / per_second * 1e3) as i64;
        let resolution = if whole.len() == 10 && fraction.is_empty() { 1000 } else { 1 };
        Some(Self { millis, dated: true, resolution, spelling: format!("epoch {unit}"), fraction_digits: 0 })
    }

    fn with_time_of_day(mut self, text: &str, joint: &str, colon: &str) -> Option<(Self, usize)> {
        let (hour, rest) = digits(text, 2).or_else(|| digits(text, 1))?;
        let (minute, mut rest) =
            digits(rest.strip_prefix(colon)?, 2).filter(|(minute, _)| *minute < 60 && hour < 24)?;
        self.millis += (hour * 60 + minute) * 60_000;
        self.resolution = 60_000;
        self.spelling += &format!("{joint}hh{colon}mm");
        if let Some((second, after)) = rest.strip_prefix(colon).and_then(|rest| digits(rest, 2)) {
            self.millis += second * 1000;
            self.resolution = 1000;
            self.spelling += &format!("{colon}ss");
            rest = self.fraction(after);
        }
        let halves =
            [(" AM", 0), (" PM", 12), (" a.m.", 0), (" p.m.", 12), ("\u{202f}AM", 0), ("\u{202f}PM", 12)];
        if let Some((after, noon)) =
            halves.iter().find_map(|(half, noon)| Some((rest.strip_prefix(half)?, noon)))
        {
            self.millis += (hour % 12 + noon - hour) * 3_600_000;
            self.spelling += " AM";
            rest = after;
        }
        rest = self.zone(rest);
        (!rest.starts_with(|c: char| c.is_ascii_digit())).then(|| (self, text.len() - rest.len()))
    }

    fn fraction<'t>(&mut self, text: &'t str) -> &'t str {
        let Some(rest) = text.strip_prefix(['.', ',']) else { return text };
        let count = rest.bytes().take_while(u8::is_ascii_digit).count();
        // A comma before anything but milliseconds is more likely a list's.
        if count == 0 || (text.starts_with(',') && count != 3) {
            return text;
        }
        self.millis += format!("{:0<3.3}", &rest[..count]).parse::<i64>().unwrap_or(0);
        (self.resolution, self.fraction_digits) = (1, count);
        &rest[count..]
    }

    fn zone<'t>(&mut self, text: &'t str) -> &'t str {
        let name = ["Z", " GMT", " UTC"].into_iter().find(|name| text.starts_with(name)).unwrap_or("");
        self.spelling += name;
        let text = &text[name.len()..];
        let offset = || {
            let signed = text.strip_prefix(' ').unwrap_or(text);
            let (hours, rest) =
                digits(signed.strip_prefix(['+', '-'])?, 2).filter(|(hours, _)| *hours <= 14)?;
            let (minutes, rest) = digits(rest.strip_prefix(':').unwrap_or(rest), 2)?;
            Some(((hours * 60 + minutes) * if signed.starts_with('-') { -60_000 } else { 60_000 }, rest))
        };
        // Without a date, `09:00-12:00` is a range.
        let Some((millis, rest)) = offset().filter(|_| self.dated) else { return text };
        let spelled = &text[..text.len() - rest.len()];
        self.millis -= millis;
        // Summer time moves an offset without changing the format.
        self.spelling +=
            &if millis == 0 { spelled.into() } else { spelled.replace(|c: char| c.is_ascii_digit(), "h") };
        rest
    }

    /// Many writers drop a fraction's trailing zeros, so only a step of three digits is a new format.
    pub(crate) fn is_spelled_like(&self, other: &Self) -> bool {
        self.spelling == other.spelling && self.fraction_digits.abs_diff(other.fraction_digits) < 3
    }
}

fn digits(text: &str, count: usize) -> Option<(i64, &str)> {
    let (number, rest) = text.split_at_checked(count)?;
    Some((number.parse().ok().filter(|_| number.bytes().all(|byte| byte.is_ascii_digit()))?, rest))
}

/// A cheap test that spares most words the list of formats.
fn may_start_time(text: &str) -> bool {
    let named = |text: &str| text.get(..3).is_some_and(|start| NAMES.split(' ').any(|name| name == start));
    let count = text.bytes().take(9).take_while(u8::is_ascii_digit).count();
    match (count, &text.as_bytes()[count..]) {
        (0, [b'A'..=b'W', ..]) => named(text),
        (1 | 2, [b':', b'0'..=b'5', ..]) | (4, [b'-' | b'/', b'0'..=b'9', ..]) | (8, [b'T', ..]) => true,
        (1 | 2, [b'/', b'0'..=b'9', ..] | [b'.', b'0' | b'1', _, b'.', ..]) => true,
        (1 | 2, [b' ' | b'/' | b'-', ..]) => named(&text[count + 1..]),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::Moment;

    #[test]
    fn common_spellings_of_one_instant_agree() {
        for text in [
            "2024-03-09T14:05:07Z",
            "2024-03-09 14:05:07",
            "2024-03-09T15:05:07.000+01:00",
            "2024-03-09 09:05:07 -0500",
            "20240309T140507Z",
            "2024/03/09 14:05:07,000",
            "Sat, 09 Mar 2024 14:05:07 GMT",
            "Sat, 09-Mar-2024 14:05:07 GMT",
            "Sat Mar  9 14:05:07 UTC 2024",
            "Sat Mar 09 2024 14:05:07 GMT+0000",
            "09/Mar/2024:14:05:07 +0000",
            "3/9/2024, 2:05:07 PM",
            "March 9, 2024 at 14:05:07",
            "09.03.2024 14:05:07",
        ] {
            let read = Moment::read(text).map(|(moment, len)| (moment.millis, len));
            assert_eq!(read, Some((1_709_993_107_000, text.len())), "{text}");
        }
    }

    #[test]
    fn other_numbers_are_no_times() {
        for text in ["1.2.3", "2024-13-45", "10:8080", "12/34", "May be", "25:00"] {
            assert_eq!(Moment::read(text), None, "{text}");
        }
    }
}
