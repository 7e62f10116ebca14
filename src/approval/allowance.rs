//! How much a server can make a gateway write to the log, without any call of the host.
//!
//! Its changes are logged with their text, then by their digests alone, and then only counted. None of this bears on
//! what is withheld.

/// Room for the old and the new text of the largest real catalog, twice.
const WITH_TEXT: Bucket = Bucket::of(6 << 20);
const WITHOUT_TEXT: Bucket = Bucket::of(2 << 20);
/// Refused messages have room of their own, so that a client cannot keep a server's changes out of the log.
const REFUSALS: Bucket = Bucket::of(1 << 20);
/// An empty bucket fills again in this time.
const REFILL_MS: f64 = 6.0 * 3600.0 * 1000.0;
/// What links, names and signatures add to an event.
const BYTES_PER_EVENT: usize = 2048;
/// The wait between two records of a count doubles between these.
const FIRST_PAUSE_MS: f64 = 1000.0;
const LONGEST_PAUSE_MS: f64 = 60_000.0;

#[derive(Clone, Copy)]
struct Bucket {
    size: f64,
    missing: f64,
    filled_at: f64,
}

impl Bucket {
    const fn of(bytes: u32) -> Self {
        Self { size: bytes as f64, missing: 0.0, filled_at: 0.0 }
    }

    fn take(&mut self, bytes: usize, now: f64) -> bool {
        self.missing = (self.missing - (now - self.filled_at).max(0.0) * self.size / REFILL_MS).max(0.0);
        self.filled_at = now;
        let has_enough = self.missing + bytes as f64 <= self.size;
        if has_enough {
            self.missing += bytes as f64;
        }
        has_enough
    }
}

/// How much of an event goes into the log.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Granted {
    Whole,
    WithoutText,
    Counted,
}

#[derive(Clone, Copy)]
pub(super) struct Allowance {
    with_text: Bucket,
    without_text: Bucket,
    refusals: Bucket,
    /// Events that were left out since the last record of a count.
    pub uncounted: u64,
    next_count_at: f64,
    pause: f64,
}

impl Default for Allowance {
    fn default() -> Self {
        Self {
            with_text: WITH_TEXT,
            without_text: WITHOUT_TEXT,
            refusals: REFUSALS,
            uncounted: 0,
            next_count_at: 0.0,
            pause: 0.0,
        }
    }
}

impl Allowance {
    /// Whether the refusal of a message is logged. If not, it is counted.
    pub fn grant_refusal(&mut self, event: &str, now: f64) -> bool {
        let is_granted = self.refusals.take(BYTES_PER_EVENT + event.len(), now);
        self.uncounted += u64::from(!is_granted);
        is_granted
    }

    /// `name_bytes` is what the event's records spend on a name that the server chose. An event that `must_show` is
    /// never only counted.
    pub fn grant(&mut self, event: &str, name_bytes: usize, must_show: bool, now: f64) -> Granted {
        if self.with_text.take(BYTES_PER_EVENT + name_bytes + event.len(), now) {
            Granted::Whole
        } else if self.without_text.take(BYTES_PER_EVENT + name_bytes, now) || must_show {
            Granted::WithoutText
        } else {
            self.uncounted += 1;
            Granted::Counted
        }
    }

    /// Whether to record the count now. If so, the next one is due later.
    pub fn is_count_due(&mut self, now: f64) -> bool {
        let is_due = self.uncounted > 0 && now >= self.next_count_at;
        if is_due {
            self.pause = (self.pause * 2.0).clamp(FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
            self.next_count_at = now + self.pause;
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_gets_under_ten_megabytes_in_its_first_minute_and_little_after() {
        let (mut allowance, event) = (Allowance::default(), "x".repeat(10_000));
        let mut bytes_in = |minute: u32| -> usize {
            let granted = (0..60_000).map(|at| allowance.grant(&event, 0, false, f64::from(minute * 60_000 + at)));
            let bytes = |granted| match granted {
                Granted::Whole => BYTES_PER_EVENT + event.len(),
                Granted::WithoutText => BYTES_PER_EVENT,
                Granted::Counted => 0,
            };
            granted.map(bytes).sum()
        };
        assert!((8_000_000..10_000_000).contains(&bytes_in(0)));
        assert!((1..50_000).contains(&bytes_in(1)));
        assert!(allowance.uncounted > 100_000);
    }
}
