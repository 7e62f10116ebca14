//! A call may be answered with a task's handle, and its real result may come much later. This logs that result too.

use std::collections::BTreeMap;

use super::Guard;
use super::call::outcome_of;
use super::request::Use;
use crate::base::hash::sha256;
use crate::base::json::{Json, Raw, RawObject, object};
use crate::base::refusal::Refusal;
use crate::protocol::rpc::{Body, MAX_OPEN, Message, Params};
use crate::protocol::step::Turn;

/// The calls whose tasks have not been seen to end, by the hash of the task's id, which may be long.
#[derive(Default)]
pub(super) struct Tasks(BTreeMap<[u8; 32], Use>);

pub(super) struct TaskQuestion {
    task: String,
    /// `tasks/result` is answered as the call itself would have been. The other methods give the task's state.
    asks_for_result: bool,
}

impl TaskQuestion {
    pub fn of(method: &str, params: &Params<'_>) -> Option<Self> {
        let task = method.starts_with("tasks/").then(|| params.text("taskId"))??;
        Some(Self { task: task.into(), asks_for_result: method == "tasks/result" })
    }
}

impl Tasks {
    /// Remembers a call if its result is a task's handle: under `task` in revision 2025-11-25, else the result itself.
    pub fn note_start(&mut self, call: &Use, members: &RawObject<'_>) {
        let id = members.get("taskId").or_else(|| members.object_at("task").ok()?.get("taskId"));
        let Some(id) = id.and_then(Raw::as_str) else { return };
        if self.0.len() >= MAX_OPEN {
            let oldest = self.0.iter().min_by(|left, right| left.1.started.total_cmp(&right.1.started));
            oldest.map(|(id, _)| *id).and_then(|id| self.0.remove(&id));
        }
        self.0.insert(sha256(id.as_bytes()), call.clone());
    }
}

/// What the log says of a task in this state, if it has ended and no result is still to be fetched.
fn outcome_in(state: &RawObject<'_>) -> Option<Json<'static>> {
    match &*state.get("status")?.as_str()? {
        "completed" => state.get("result").map(|result| outcome_of(&result.members_unchecked().unwrap_or_default())),
        "failed" | "cancelled" => Some(object! { "success" => false }),
        _ => None,
    }
}

impl Guard {
    pub(super) fn log_task_answer(
        &mut self,
        turn: &mut Turn<'_>,
        question: &TaskQuestion,
        response: &Message<'_>,
    ) -> Result<(), Refusal> {
        let outcome = match (&response.body, question.asks_for_result) {
            (Body::Result(result), true) => Some(outcome_of(&result.members_unchecked().unwrap_or_default())),
            (Body::Result(state), false) => outcome_in(&state.members_unchecked().unwrap_or_default()),
            (Body::Failure(failure), true) => {
                Some(object! { "success" => false, "errorCode" => Json::Number(failure.code().into()) })
            }
            _ => None,
        };
        Refusal::ResultNotLogged.unless(self.log_task_end(turn, &question.task, outcome))
    }

    /// Returns false if a notification brings a task's end that cannot be logged, and so must not go on.
    pub(super) fn log_announced_task_end(&mut self, turn: &mut Turn<'_>, method: &str, params: &Params<'_>) -> bool {
        let task = method.starts_with("notifications/tasks").then(|| params.text("taskId")).flatten();
        task.is_none_or(|task| self.log_task_end(turn, &task, outcome_in(&params.members)))
    }

    fn log_task_end(&mut self, turn: &mut Turn<'_>, task: &str, outcome: Option<Json<'static>>) -> bool {
        let task = &sha256(task.as_bytes());
        let Some((call, mut outcome)) = self.tasks.0.get(task).cloned().zip(outcome) else { return true };
        outcome.set("ended", "task_result");
        let is_logged = self.record_use(turn, &call, outcome);
        if is_logged {
            self.tasks.0.remove(task);
        }
        is_logged
    }
}
