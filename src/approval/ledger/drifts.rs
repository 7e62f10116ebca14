//! Logs each drift once for all the connections of a gateway, within the server's allowance.

use super::{Files, Ledger};
use crate::Result;
use crate::approval::allowance::Granted;
use crate::approval::keeper::{Drift, Keeper};
use crate::base::json::{Json, Raw};

/// As many as one list may have. Past this we start afresh, at the price of logging a drift twice.
const MAX_REMEMBERED_DRIFTS: usize = 100_000;

impl Ledger {
    pub(super) fn log_drifts(&mut self, files: &Files, drifts: &[Drift]) -> Result<()> {
        // If the write fails it is tried again, and must not be paid for twice.
        let (mut allowance, now) = (self.allowance, files.clock.milliseconds());
        let (mut events, mut logged) = (Vec::new(), Vec::new());
        for drift in drifts.iter().filter(|drift| self.logged_drifts.get(&drift.subject) != Some(&drift.state)) {
            // Both of a drift's records have its name, in which one byte may be written as six.
            let name_bytes = 2 * Json::from(drift.subject.as_str()).canonical().len();
            // A flood of new names must not hide that an approved one has changed. The pin bounds how many these are.
            let is_first_of_pin = drift.is_pinned && !self.logged_drifts.contains_key(&drift.subject);
            let granted = allowance.grant(&drift.event, name_bytes, is_first_of_pin, now);
            if granted == Granted::Whole && files.secrets.borrow().refuse_credential_in(&drift.event).is_ok() {
                events.push(drift.event.clone());
            } else if granted != Granted::Counted {
                events.push(Raw::new(&drift.event).with("textWithheld", "true")?);
            } else {
                continue;
            }
            logged.push((drift.subject.clone(), drift.state.clone()));
        }
        if !events.is_empty() {
            files.log(&events, true)?;
        }
        if self.logged_drifts.len() > MAX_REMEMBERED_DRIFTS {
            self.logged_drifts.clear();
        }
        self.logged_drifts.extend(logged);
        self.allowance = allowance;
        Ok(())
    }

    pub(super) fn record_count_if_due(&mut self) {
        if self.files.as_ref().is_some_and(|files| self.allowance.is_count_due(files.clock.milliseconds())) {
            self.record_count();
        }
    }
}
